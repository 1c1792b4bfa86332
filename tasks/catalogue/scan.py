"""The scan step: which videos the library has now, by content, and which film each belongs to."""

import os
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from movielights.storage.errors import BadFileError, MovieLightsError, UsageError
from movielights.storage.library import Library, Title, scan
from movielights.storage.schemas import ROLES, Kind
from movielights.storage.video_id import video_id
from movielights.tasks.project import Project
from movielights.tasks.settings import Settings, names

_RECENT_S, _WATCH_S = 10, 1.0
_UNFINISHED = (".part", ".aria2")  # what downloaders keep beside a file until it is whole


@dataclass(frozen=True)
class Entry:
    """A video in the library. A trailer's `movies` are those it is filed with; an inbox trailer has none."""

    video_id: str
    path: Path
    kind: Kind
    title: str | None = None
    film_id: str | None = None
    highlights: Path | None = None
    tags: Path | None = None
    movies: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.path.name if self.path.stem == self.title else f"{self.title or 'inbox'}/{self.path.name}"

    @property
    def size(self) -> int:
        """In bytes, as a measure of the work to decode it; 0 if it has gone since the scan."""
        return self.path.stat().st_size if self.path.exists() else 0

    @property
    def in_inbox(self) -> bool:
        return self.kind == "trailer" and not self.movies


@dataclass
class Catalogue:
    """`stored` is the `videos` table by id. The other mappings give a reason for each file left out.

    Files that are `waiting` need nothing from the user: they are still being copied, or their film is not ready.
    """

    stored: dict[str, dict[str, Any]]
    entries: dict[str, Entry] = field(default_factory=dict)
    skipped: dict[Path, str] = field(default_factory=dict)
    waiting: dict[Path, str] = field(default_factory=dict)
    failed: dict[Path, str] = field(default_factory=dict)
    idle_settings: list[str] = field(default_factory=list)
    reviews: dict[Path, set[str]] = field(default_factory=dict)

    def of_kind(self, kind: Kind) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.kind == kind]


def take_catalogue(project: Project) -> Catalogue:
    """Scan the library. Only a few blocks of each file are read, and nothing is written."""
    library = scan(project.library, project.overlay)
    if not library.films:
        raise MovieLightsError(
            f"There is no film in {project.library}, so nothing was changed. "
            "If the library is on another disk, check that it is mounted."
        )
    stored = project.store.videos()
    catalogue = Catalogue(stored, skipped=library.skipped, failed=library.unusable, reviews=library.reviews)
    _check_patterns(library, project.settings, catalogue)
    _apply_settings(library, project.settings)
    ids = _identify(library.videos(), catalogue)

    # A film keeps its id for as long as it keeps its title or any of its files.
    film_ids = {row["title"].casefold(): row["film_id"] for row in stored.values() if row["kind"] == "movie"}
    film_ids |= {key: row["film_id"] for key, row in stored.items() if row["kind"] == "movie"}
    trailers = []
    for film in sorted(library.films, key=lambda film: _precedence(film, project.settings)):
        if not (movies := [ids[path] for path in film.movies if path in ids]):
            if film.movies:
                catalogue.waiting |= dict.fromkeys(film.trailers, "it waits for its film")
            else:
                catalogue.skipped |= dict.fromkeys(film.trailers, "its film is excluded in the settings")
            continue
        keys = [*movies, film.title.casefold()]
        film_id = next((film_ids[key] for key in keys if key in film_ids), min(movies))
        film_ids |= dict.fromkeys(keys, film_id)
        for path, highlights in film.movies.items():
            if path in ids:
                _add(Entry(ids[path], path, "movie", film.title, film_id, highlights, film.tags.get(path)), catalogue)
        trailers += [
            Entry(ids[path], path, "trailer", film.title, film_id, movies=tuple(movies))
            for path in film.trailers
            if path in ids
        ]
    for trailer in trailers + [Entry(ids[path], path, "trailer") for path in library.inbox if path in ids]:
        _add(trailer, catalogue)
    return catalogue


def _precedence(film: Title, settings: Settings) -> int:
    """Copies of one file take the first one's title. That must be the title that `splits` keeps from training."""
    role = settings.role(film.title)
    return -ROLES.index(role) if role else 1


def _check_patterns(library: Library, settings: Settings, catalogue: Catalogue) -> None:
    """Note the patterns that name nothing. In `splits` that is an error: a test film could be trained on."""
    titles = {film.title for film in library.films} | {row["title"] for row in catalogue.stored.values()}
    for pattern in settings.splits:
        if not any(names(pattern, title=title) for title in titles):
            raise UsageError(
                f"`splits` names {pattern!r}, and no film has that title. Give it whole, or end it with *."
            )
    videos: list[tuple[str | None, Path]] = [(None, path) for path in library.inbox]
    videos += [(film.title, path) for film in library.films for path in (*film.movies, *film.trailers)]
    for setting in ("exclude", "accept_short", "audio_tracks", "assign", "veto"):
        for each in getattr(settings, setting):
            pattern, by_title = getattr(each, "trailer", each), setting not in ("assign", "veto")
            if not any(names(pattern, title=title if by_title else None, path=path) for title, path in videos):
                catalogue.idle_settings.append(f"`{setting}` has {pattern!r}, which names nothing in the library.")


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
    library.films = [
        Title(
            film.title,
            {path: highlights for path, highlights in film.movies.items() if is_kept(path, film.title)},
            [path for path in film.trailers if is_kept(path, film.title)],
            film.tags,
        )
        for film in library.films
    ]


def _identify(paths: list[Path], catalogue: Catalogue) -> dict[Path, str]:
    """The id of each file that can be read and is no longer being written."""
    ids, changes = {}, {path: _last_change(path) for path in paths}
    for path in paths:
        try:
            ids[path] = video_id(path)
        except BadFileError as error:
            catalogue.failed[path] = str(error)

    new = [path for path in paths if ids.get(path) not in catalogue.stored]
    if any(time.time() - changes[path][0] < _RECENT_S for path in new):
        time.sleep(_WATCH_S)
    for path in new:
        if _last_change(path) != changes[path] or any(os.path.lexists(f"{path}{each}") for each in _UNFINISHED):
            catalogue.waiting[path] = "it is still being copied, and waits for the next run"
            catalogue.failed.pop(path, None)
            ids.pop(path, None)
    return ids


def _last_change(path: Path) -> tuple[float, int]:
    """When a file changed, and its size. A copy may have its full size and an old modification time from the start."""
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return max(status.st_mtime, status.st_ctime), status.st_size


def _add(entry: Entry, catalogue: Catalogue) -> None:
    """A second copy of a file is the same video, but its place still says what it belongs to."""
    first = catalogue.entries.setdefault(entry.video_id, entry)
    if first is not entry:
        catalogue.skipped[entry.path] = f"it is a copy of {first.path}"
        movies = tuple(dict.fromkeys(first.movies + entry.movies)) if first.kind == "trailer" else ()
        catalogue.entries[entry.video_id] = replace(
            first, movies=movies, highlights=first.highlights or entry.highlights, tags=first.tags or entry.tags
        )
