"""Bringing the store's `annotations` into line with the library's highlights.csv files and reviews."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from movielights.storage.annotations import Annotation, is_named_as_labels, latest_verdicts, read_annotations
from movielights.storage.errors import BadFileError, MovieLightsError
from movielights.storage.journal import note, read_journal
from movielights.storage.store import Recipe, Store, digest
from movielights.storage.timebase import Timebase
from movielights.tasks.catalogue.scan import Catalogue, take_catalogue
from movielights.tasks.labelling.splits import new_roles, store_splits
from movielights.tasks.project import project_of
from movielights.tasks.settings import settings_of


@dataclass(frozen=True)
class Rescan:
    """A look at the library for new labels from people, outside a build.

    `catalogue` has only the movies that are stored. It is None if there is no library, or if `remark` says why not.
    """

    catalogue: Catalogue | None = None
    remark: str | None = None
    set_aside: dict[Path, str] = field(default_factory=dict)
    has_news: bool = False


def register_annotations(store: Store, catalogue: Catalogue) -> None:
    """Store the annotations that changed. A file that cannot be used is reported, and its old rows go."""
    for key, annotations in _changes(store, catalogue).items():
        if annotations:
            rows = [asdict(each) | {"video_id": key} for each in annotations]
            store.write_rows("annotations", key, rows, _recipe(key, annotations))
        else:
            store.remove("annotations", key)


def rescan(store: Store) -> Rescan:
    """Nothing is written. The library's other news, such as new films, is left to the next build."""
    if not store.manifest().library:
        return Rescan()
    settings = settings_of(store)
    try:
        found = take_catalogue(project_of(store))
    except MovieLightsError as error:
        return Rescan(remark=f"People's labels are as they were last read. {error}")
    entries = {
        key: replace(entry, film_id=row["film_id"])
        for key, entry in found.entries.items()
        if (row := found.stored.get(key)) and row["kind"] == "movie" and row["in_library"]
    }
    reviews = {path: keys for path, keys in found.reviews.items() if not keys <= found.entries.keys() - entries.keys()}
    failed = {path: cause for path, cause in found.failed.items() if is_named_as_labels(path)}
    catalogue = replace(found, entries=entries, reviews=reviews, failed=failed)
    has_news = bool(_changes(store, catalogue) or new_roles(store, catalogue, settings))
    has_news |= _all_failures(store, catalogue) != read_journal(store).failed
    return Rescan(catalogue, set_aside=catalogue.failed, has_news=has_news)


def take_in_annotations(store: Store) -> Rescan:
    """Bring `annotations` and `splits` up to date with the library, if it is at hand. The caller is the writer."""
    found = rescan(store)
    if found.catalogue and found.has_news:
        register_annotations(store, found.catalogue)
        store_splits(store, found.catalogue, settings_of(store))
        note(store, failed=_all_failures(store, found.catalogue))
    return found


def _all_failures(store: Store, rescanned: Catalogue) -> dict[str, str]:
    """Those of the last build, with the files of labels as they are now."""
    others = {path: cause for path, cause in read_journal(store).failed.items() if not is_named_as_labels(Path(path))}
    return others | {str(path): cause for path, cause in rescanned.failed.items()}


def _changes(store: Store, catalogue: Catalogue) -> dict[str, list[Annotation]]:
    """All the annotations of each movie whose stored ones differ."""
    changes, reviews = {}, _reviews_by_video(catalogue)
    for entry in catalogue.of_kind("movie"):
        key, annotations = entry.video_id, []
        if video := catalogue.stored.get(key):
            timebase = Timebase.of(video)
            for path in filter(None, [entry.highlights, *reviews[key]]):
                try:
                    annotations += read_annotations(path, timebase)
                except BadFileError as error:
                    catalogue.failed[path] = str(error)
        annotations = latest_verdicts(annotations)
        if store.recipe("annotations", key) != (_recipe(key, annotations) if annotations else None):
            changes[key] = annotations
    return changes


def _reviews_by_video(catalogue: Catalogue) -> dict[str, list[Path]]:
    """A review's times mean nothing on any other file than the one that it was made on."""
    reviews, movies = defaultdict(list), {entry.video_id: entry.film_id for entry in catalogue.of_kind("movie")}
    for path, (key, *others) in catalogue.reviews.items():
        was = catalogue.stored.get(key)
        if others:
            catalogue.failed[path] = "it holds reviews of several videos. Give each its own file"
        elif key in movies:
            reviews[key].append(path)
        elif was and was["film_id"] not in movies.values():
            catalogue.skipped[path] = "its film is no longer in the library"
        else:
            catalogue.failed[path] = (
                "it is set aside, as this review was made on another cut or encode than the library has. Review the "
                "film again or, if every time is still right, put the new file's `video_id` under `review_of`"
            )
    return reviews


def _recipe(key: str, annotations: list[Annotation]) -> Recipe:
    return {"version": 2, "video_id": key, "rows": digest([asdict(each) for each in annotations])}
