"""Giving one `film_id`, and so one side of the split, to all the videos that hold one film."""

from dataclasses import replace

from scipy.cluster.hierarchy import DisjointSet

from movielights.storage.naming import folded
from movielights.storage.schemas import ROLES
from movielights.storage.store import Store
from movielights.tasks.catalogue.scan import Catalogue
lazy from movielights.tasks.catalogue.twins.search import find_twins
lazy from movielights.tasks.catalogue.twins.sketch import store_sketch

TWINS_FILE = "twins.json"
#: Raise this when the search would find other twins than before.
_VERSION = 2


def unite_films(store: Store, catalogue: Catalogue) -> dict[str, str]:
    """Make one film of those that share a video, a title or a twin, and give the new id for each id that goes.

    The catalogue's entries and the film's role are changed here. The rows of `videos` are the caller's to change.
    """
    stored = {key: row["film_id"] for key, row in catalogue.stored.items() if row["kind"] == "movie"}
    compared, twins = _twins(store, stored)
    links = [*stored.items(), *twins]
    for movie in catalogue.of_kind("movie"):
        assert movie.film_id and movie.title
        links += [(movie.video_id, movie.film_id), (movie.video_id, f"title: {folded(movie.title)}")]
    ids = {*stored.values(), *(movie.film_id for movie in catalogue.of_kind("movie"))}

    arrivals = {film: at for at, film in enumerate(dict.fromkeys(stored.get(key) for key in compared))}
    renamed: dict[str, str] = {}
    groups = DisjointSet(each for link in links for each in link)
    for link in links:
        groups.merge(*link)
    for group in groups.subsets():
        if len(films := sorted(group & ids, key=lambda film: (arrivals.get(film, len(arrivals)), film))) > 1:
            kept = _settle_role(store, films)
            renamed |= {film: kept for film in films if film != kept}
    for key, entry in catalogue.entries.items():
        if entry.film_id in renamed:
            catalogue.entries[key] = replace(entry, film_id=renamed[entry.film_id])
    return renamed


def _twins(store: Store, films: dict[str, str]) -> tuple[list[str], list[tuple[str, str]]]:
    """The videos that have been compared, oldest first, and the pairs of twins. Only new videos cost anything."""
    record = store.read_json(TWINS_FILE)
    compared, twins = (record["compared"], record["twins"]) if record.get("version") == _VERSION else ([], [])
    if new := {key for key in films.keys() - compared if _is_decoded(store, key)}:
        compared = [key for key in compared if key in films and _is_decoded(store, key)] + sorted(new)
        for key in compared:
            if not store.has("sketches", key):
                store_sketch(store, key, {"version": _VERSION})
        twins.extend(find_twins(store, compared, new))
        record_twins(store, compared, twins)
    return compared, twins


def record_twins(store: Store, compared: list[str], twins: list[tuple[str, str]]) -> None:
    store.write_json(TWINS_FILE, {"version": _VERSION, "compared": compared, "twins": twins})


def _is_decoded(store: Store, key: str) -> bool:
    return store.has("visual_features", key) and store.has("fingerprints", key)


def _settle_role(store: Store, films: list[str]) -> str:
    """The id to keep, which gets the role that is furthest from training.

    It is the id that a model is likeliest to have seen, so that `evaluate` still knows the film, or else the first.
    """
    roles = {film: store.read("splits", film)["role"][0].as_py() for film in films if store.has("splits", film)}
    if not roles:
        return films[0]
    kept, role = min(roles, key=lambda film: ROLES.index(roles[film])), max(roles.values(), key=ROLES.index)
    if roles[kept] != role:
        store.write_rows("splits", kept, [{"film_id": kept, "role": role}], {"film_id": kept})
    for film in roles.keys() - {kept}:
        store.remove("splits", film)
    return kept
