"""The scan step: which videos the library has now, by content, and which film each belongs to."""

import os
import time
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from movielights.storage.errors import BadFileError, MovieLightsError, UsageError
from movielights.storage.kinship import read_kinship
from movielights.storage.library import Library, Title, scan
from movielights.storage.naming import folded
from movielights.storage.schemas import ROLES
from movielights.storage.store import Recipe
from movielights.storage.video_id import stamp, video_id
from movielights.tasks.catalogue.entries import Catalogue, Entry
from movielights.tasks.catalogue.identity import group_films
from movielights.tasks.project import Project
from movielights.tasks.settings import Settings, names

_RECENT_S, _WATCH_S = 10, 1.0  # a file that changed this recently is watched this long, in case it is being copied
_UNFINISHED = (".part", ".aria2")  # what downloaders keep beside a file until it is whole


def take_catalogue(project: Project) -> Catalogue:
    """Scan the library. Only a few blocks of each file are read, and nothing is written."""
    library, store, settings = scan(project.library, project.overlay), project.store, project.settings
    if not library.films:
        raise MovieLightsError(
            f"There is no film in {project.library}, so nothing was changed. "
            "If the library is on another disk, check that it is mounted."
        )
    catalogue = Catalogue(store.videos(), skipped=library.skipped, failed=library.unusable, reviews=library.reviews)
    catalogue.idle_settings = _idle_patterns(library, settings)
    _apply_settings(library, settings)
    ids = _identify(library.videos(), catalogue, store.recipes("videos"))
    _check_splits(library, settings, [catalogue.stored[key] for key in catalogue.stored.keys() - ids.values()])

    trailers = []
    for film in sorted(library.films, key=lambda film: _precedence(film, settings)):
        if not (movies := {ids[path]: path in film.pieces for path in film.movies if path in ids}):
            if film.movies:
                catalogue.waiting |= dict.fromkeys(film.trailers, "it waits for its film")
            else:
                catalogue.skipped |= dict.fromkeys(film.trailers, "its film is excluded in the settings")
            continue
        catalogue.titles.setdefault(folded(film.title), {}).update(movies)
        for path in filter(ids.__contains__, film.movies):
            _add(Entry(ids[path], path, "movie", film.title, None, film.movies[path], film.tags.get(path)), catalogue)
        filed = filter(ids.__contains__, film.trailers)
        trailers += [Entry(ids[path], path, "trailer", film.title, movies=tuple(movies)) for path in filed]
    for trailer in trailers + [Entry(ids[path], path, "trailer") for path in library.inbox if path in ids]:
        _add(trailer, catalogue)
    _check_overlay(project, catalogue)
    group_films(catalogue, settings, read_kinship(store))
    return catalogue


def _check_overlay(project: Project, catalogue: Catalogue) -> None:
    """An overlay that is not mounted is an empty folder. Going on would drop its trailers and people's labels."""
    store, overlay = project.store, project.overlay
    if project.drops_overlay or (overlay and any(overlay.iterdir())) or overlay != store.manifest().overlay:
        return
    if (was_used := store.manifest().overlay_has_files) is None:
        # The manifest does not say, but the tables may hold what the library alone cannot account for.
        labelled = {each.video_id for each in catalogue.entries.values() if each.highlights}
        was_used = bool(overlay or store.assumed) and (
            any(store.has("annotations", key) for key in catalogue.entries.keys() - labelled - _reviewed(catalogue))
            or any(row["in_library"] and overlay in Path(row["path"]).parents for row in catalogue.stored.values())
        )
    if was_used:
        cause = f"The overlay {overlay} is empty" if overlay else "The store has labels that are not in the library"
        raise MovieLightsError(
            f"{cause}, so nothing was changed. Mount the overlay, or name it with --overlay. "
            "To go on without one, run `build` with --no-overlay."
        )


def _reviewed(catalogue: Catalogue) -> set[str]:
    return {key for keys in catalogue.reviews.values() for key in keys}


def _precedence(film: Title, settings: Settings) -> int:
    """Copies of one file take the first one's title. That must be the title that `splits` keeps from training."""
    role = settings.role(film.title)
    return -ROLES.index(role) if role else 1


def _check_splits(library: Library, settings: Settings, absent: list[dict[str, Any]]) -> None:
    """A pattern that names nothing is an error here, since a test film could be trained on."""
    titles = {film.title for film in library.films} | {row["title"] for row in absent}
    for pattern in settings.splits:
        if not any(names(pattern, title=title) for title in titles):
            raise UsageError(
                f"`splits` names {pattern!r}, and no film has that title. Give it whole, or end it with *."
            )


def _idle_patterns(library: Library, settings: Settings) -> list[str]:
    videos: list[tuple[str | None, Path]] = [(None, path) for path in library.inbox]
    videos += [(film.title, path) for film in library.films for path in (*film.movies, *film.trailers)]
    of_trailers = {"assign": settings.assign, "veto": [veto.trailer for veto in settings.veto]}
    patterns = {name: getattr(settings, name) for name in ("exclude", "accept_short", "audio_tracks")} | of_trailers
    patterns |= {name: chain(*getattr(settings, name)) for name in ("same_film", "different_films")}
    return [
        f"`{setting}` has {pattern!r}, which names nothing in the library."
        for setting, each in patterns.items()
        for pattern in each
        if not any(names(pattern, title=None if setting in of_trailers else title, path=at) for title, at in videos)
    ]


def _apply_settings(library: Library, settings: Settings) -> None:
    def is_kept(path: Path, title: str | None) -> bool:
        if excluded := any(names(pattern, title=title, path=path) for pattern in settings.exclude):
            library.skipped[path] = "it is excluded in the settings"
        return not excluded

    for pattern, title in settings.assign.items():
        homes = [film for film in library.films if names(title, title=film.title)]
        if len(homes) != 1:
            count = f"{len(homes)} films have" if homes else "no film has"
            raise UsageError(f"`assign` sends {pattern!r} to {title!r}, and {count} that whole title.")
        for trailers in [library.inbox, *(film.trailers for film in library.films if film is not homes[0])]:
            homes[0].trailers += [path for path in trailers if names(pattern, path=path)]
            trailers[:] = [path for path in trailers if not names(pattern, path=path)]
    library.inbox = [path for path in library.inbox if is_kept(path, None)]
    for film in library.films:
        film.movies = {path: highlights for path, highlights in film.movies.items() if is_kept(path, film.title)}
        film.trailers = [path for path in film.trailers if is_kept(path, film.title)]


def _identify(paths: list[Path], catalogue: Catalogue, stored: dict[str, Recipe]) -> dict[Path, str]:
    """The id of each file that can be read and is no longer being written."""
    ids, stamps = {}, {path: stamp(path) for path in paths}
    for path in paths:
        try:
            ids[path] = video_id(path)
        except BadFileError as error:
            catalogue.failed[path] = str(error)

    # A copy may have its full size and an old modification time from the start, so the whole stamp is watched.
    changed = [path for path in paths if stored.get(ids.get(path, ""), {}).get("stamp") != stamps[path]]
    if any(time.time() - max(stamps[path][1:]) / 1e9 < _RECENT_S for path in changed):
        time.sleep(_WATCH_S)
    for path in changed:
        if stamp(path) != stamps[path] or any(os.path.lexists(f"{path}{each}") for each in _UNFINISHED):
            catalogue.waiting[path] = "it is still being copied, and waits for the next run"
            catalogue.failed.pop(path, None)
            ids.pop(path, None)
    return ids


def _add(entry: Entry, catalogue: Catalogue) -> None:
    """A second copy of a file is the same video, but its place still says what it belongs to."""
    first = catalogue.entries.setdefault(entry.video_id, entry)
    if first is not entry:
        catalogue.skipped[entry.path] = f"it is a copy of {first.path}"
        movies = tuple(dict.fromkeys(first.movies + entry.movies)) if first.kind == "trailer" else ()
        catalogue.entries[entry.video_id] = replace(
            first, movies=movies, highlights=first.highlights or entry.highlights, tags=first.tags or entry.tags
        )
