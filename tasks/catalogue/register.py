"""Bringing the store's `videos` and roles into line with the library. Nothing here decodes."""

from collections import Counter
from typing import Any

from movielights.storage.errors import BadFileError
from movielights.storage.kinship import Kinship, read_kinship, write_kinship
from movielights.storage.naming import folded
from movielights.storage.schemas import ROLES, Role
from movielights.storage.shots import shot_edges_s
from movielights.storage.store import Recipe, Store
from movielights.tasks.catalogue.entries import Catalogue, Entry
from movielights.tasks.catalogue.identity import group_films, proposed_versions
from movielights.tasks.settings import Settings
lazy from movielights.tasks.catalogue.twins.search import find_twins, share_footage
lazy from movielights.tasks.catalogue.twins.sketch import store_sketch
lazy from movielights.tasks.media.probe import Probe, probe

#: Raise this when the comparison would find other twins than before.
TWINS_VERSION = 2


def compare_films(store: Store, catalogue: Catalogue) -> None:
    """Compare the footage of the stored movies that have not been, whether or not they are still in the library."""
    before = read_kinship(store)
    decoded = {key for key, recipe in store.recipes("fingerprints").items() if recipe.get("kind") == "movie"}
    compared = decoded & set(before.compared if before.version == TWINS_VERSION else ())
    new = decoded - compared
    for key in new - set(store.keys("sketches")):
        store_sketch(store, key, {})
    twins = [pair for pair in before.twins if new.isdisjoint(pair) or not decoded.issuperset(pair)]
    twins += find_twins(store, sorted(decoded), new) if new else []
    versions = {(first, second): shares for first, second, shares in before.versions}
    for pair in filter(decoded.issuperset, proposed_versions(catalogue)):
        if pair not in versions or not new.isdisjoint(pair):
            versions[pair] = share_footage(store, *pair)
    facts = [(*pair, shares) for pair, shares in sorted(versions.items())]
    write_kinship(store, Kinship(version=TWINS_VERSION, compared=sorted(decoded), twins=sorted(twins), versions=facts))


def register_videos(store: Store, catalogue: Catalogue, settings: Settings) -> None:
    """Record which videos moved, left, came back or are one film. Each film's role follows its videos."""
    stored = catalogue.stored = store.videos()
    group_films(catalogue, settings, kinship := read_kinship(store))
    places = {key: _place_of(store, catalogue, entry) for key, entry in catalogue.entries.items() if key in stored}
    places |= _places_of_absent(catalogue, kinship)
    before = {row["film_id"] for row in stored.values()}
    _carry_roles(store, [(row["film_id"], places[key]["film_id"]) for key, row in stored.items() if _is_movie(row)])
    for key, row in stored.items():
        if row | places[key] != row:
            row |= places[key]
            store.write_rows("videos", key, [row], store.recipe("videos", key) or {})
    for film_id in filter(None, before - {row["film_id"] for row in stored.values()}):
        store.remove("splits", film_id)
    _drop_matches_of_absent(store, catalogue)


def write_video_row(store: Store, entry: Entry, video: Probe, duration_s: float, recipe: Recipe) -> None:
    """A new movie is a film of its own until `register_videos` has seen it."""
    key = entry.video_id
    new = (
        vars(entry)
        | {"path": str(entry.path), "in_library": True}
        | ({"film_id": key} if entry.kind == "movie" else {})
    )
    row = (store.read("videos", key).to_pylist()[0] if store.has("videos", key) else new) | {
        "duration_s": duration_s,
        "frame_rate": f"{video.frame_rate.numerator}/{video.frame_rate.denominator}",
        "start_timecode": video.start_timecode,
        "has_audio": video.sound is not None,
        "audio_track": video.sound and video.sound.track,
        "aspect_ratio": video.aspect_ratio,
    }
    store.write_rows("videos", key, [row], (store.recipe("videos", key) or {"video_id": key}) | recipe)


def restore_rows(store: Store, catalogue: Catalogue) -> None:
    """A lost row of `videos` takes only a look at the file's header."""
    for key in (catalogue.entries.keys() & store.keys("shots")) - set(store.keys("videos")):
        entry = catalogue.entries[key]
        try:
            video = probe(entry.path, (store.recipe("audio_features", key) or {}).get("audio_track"))
            write_video_row(store, entry, video, shot_edges_s(store, key)[-1], {})
        except BadFileError as error:
            catalogue.failed[entry.path] = str(error)


def _is_movie(row: dict[str, Any]) -> bool:
    return bool(row["kind"] == "movie")


def _place_of(store: Store, catalogue: Catalogue, entry: Entry) -> dict[str, Any]:
    """The columns of `videos` that say where a video is. A trailer is of the film that it shows most of."""
    film, entries = entry, catalogue.entries
    if entry.kind == "trailer" and len({entries[key].film_id for key in entry.movies}) != 1:
        rows = store.read("matches", entry.video_id).to_pylist() if store.has("matches", entry.video_id) else []
        shown = Counter(row["movie_id"] for row in rows if row["movie_id"] in entries and not row["rejected_because"])
        film = entries[max(sorted(shown), key=shown.__getitem__)] if shown else entry
    where = {"kind": entry.kind, "path": str(entry.path), "in_library": True}
    return where | {"film_id": film.film_id, "title": entry.title or film.title}


def _places_of_absent(catalogue: Catalogue, kinship: Kinship) -> dict[str, dict[str, Any]]:
    """A video that has left stays with the film that has its footage now, or else with those that it was with.

    So a new encode keeps its film's role. It joins no two films, and changes no film's id.
    """
    stored = catalogue.stored
    films = {each.video_id: each.film_id for each in catalogue.of_kind("movie") if each.video_id in stored}
    successors = {stored[key]["film_id"]: films[key] for key in sorted(films, reverse=True)}
    heirs = {gone: films[kept] for pair in kinship.sharing() for gone, kept in (pair, pair[::-1]) if kept in films}
    for key in stored.keys() - catalogue.entries.keys() - set(kinship.compared):  # pruned, so only its title is left
        namesakes = catalogue.titles.get(folded(stored[key]["title"] or ""), {}).keys() & films.keys()
        heirs |= {key: films[min(namesakes)]} if namesakes and _is_movie(stored[key]) else {}
    absent = {key: row["film_id"] for key, row in stored.items() if key not in catalogue.entries}
    successors = {film: heirs[key] for key, film in absent.items() if key in heirs} | successors
    return {
        key: {"in_library": False, "film_id": heirs.get(key) or successors.get(film, film)}
        for key, film in absent.items()
    }


def _carry_roles(store: Store, moves: list[tuple[str, str]]) -> None:
    """From each movie's old film to its new. A film that gets several roles takes the one furthest from training."""
    before = store.roles()
    roles: dict[str, Role] = {}
    for old, new in moves:
        if old in before:
            roles[new] = max(before[old], roles.get(new, ROLES[0]), key=ROLES.index)
    for film_id in sorted(roles, key=before.__contains__):  # new ids first, so that a kill loses no role
        if before.get(film_id) != roles[film_id]:
            store.write_rows("splits", film_id, [{"film_id": film_id, "role": roles[film_id]}], {"film_id": film_id})


def _drop_matches_of_absent(store: Store, catalogue: Catalogue) -> None:
    """Only a trailer that has left a film which is still there loses its matches."""
    unread = tuple(map(str, catalogue.failed | catalogue.waiting))
    for key in (catalogue.stored.keys() - catalogue.entries.keys()).intersection(store.keys("matches")):
        movies = store.movies_matched_by(key)
        if not catalogue.stored[key]["path"].startswith(unread) and (not movies or movies & catalogue.entries.keys()):
            store.remove("matches", key)
