"""Bringing the store's `annotations` into line with the library's highlights.csv files and reviews."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from movielights.storage.annotations import Annotation, is_named_as_labels, latest_verdicts, read_annotations
from movielights.storage.errors import BadFileError, DamagedStoreError, MovieLightsError
from movielights.storage.journal import note, read_journal
from movielights.storage.paths import is_out_of_reach
from movielights.storage.store import Recipe, Store, digest
from movielights.storage.timebase import Timebase
from movielights.tasks.catalogue.entries import Catalogue, Entry
from movielights.tasks.catalogue.scan import take_catalogue
from movielights.tasks.labelling.splits import new_roles, store_splits
from movielights.tasks.project import project_of
from movielights.tasks.settings import settings_of
lazy from movielights.tasks.media.probe import probe

_AWAY = (
    "it cannot be read, or its folder is empty like a disk that is not mounted, so its video's labels stay as they "
    "were. To drop them, remove the empty folder too"
)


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
    """Store the annotations that changed. A file with a mistake in it is reported, and its old rows go."""
    changes, files = _changes(store, catalogue)
    for key, annotations in changes.items():
        if annotations:
            rows = [vars(each) | {"video_id": key} for each in annotations]
            store.write_rows("annotations", key, rows, _recipe(key, annotations))
        else:
            store.remove("annotations", key)
    note(store, label_files=files)


def rescan(store: Store) -> Rescan:
    """Nothing is written. The library's other news, such as new films, is left to the next build."""
    if not store.manifest().library:
        return Rescan()
    settings = settings_of(store)
    try:
        found = take_catalogue(project_of(store))
    except DamagedStoreError:
        raise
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
    has_news = bool(_changes(store, catalogue)[0] or new_roles(store, catalogue, settings))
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


def check_annotations(store: Store, catalogue: Catalogue) -> None:
    """Add to the catalogue's failures each file that a build would refuse. Nothing is written."""
    _changes(store, catalogue)


def _changes(store: Store, catalogue: Catalogue) -> tuple[dict[str, list[Annotation]], dict[str, list[str]]]:
    """All the annotations of each movie whose stored ones differ, and the files that each movie's come from."""
    changes: dict[str, list[Annotation]] = {}
    reviews, files, stored = _reviews_by_video(catalogue), read_journal(store).label_files, store.recipes("annotations")
    folders = {(manifest := store.manifest()).library, manifest.overlay}
    for entry in catalogue.of_kind("movie"):
        key, paths = entry.video_id, [path for path in (entry.highlights, *reviews[entry.video_id]) if path]
        annotations = latest_verdicts(_read(paths, entry, catalogue))
        differs = stored.get(key) != (_recipe(key, annotations) if annotations else None)
        earlier = (path for path in map(Path, files.get(key, [])) if differs and not folders.isdisjoint(path.parents))
        away = [path for path in earlier if is_out_of_reach(path, entry.title)]
        catalogue.failed |= dict.fromkeys(away, _AWAY)
        if key in catalogue.stored and not away:
            files[key] = list(map(str, paths))
            changes |= {key: annotations} if differs else {}
    return changes, {key: paths for key, paths in files.items() if paths}


def _read(paths: list[Path], entry: Entry, catalogue: Catalogue) -> Iterator[Annotation]:
    if paths and (timebase := _timebase(entry, catalogue)):
        for path in paths:
            try:
                yield from read_annotations(path, timebase)
            except BadFileError as error:
                catalogue.failed[path] = str(error)


def _timebase(entry: Entry, catalogue: Catalogue) -> Timebase | None:
    """A video that is not stored yet, as in a dry run, is taken to be as long as its header says."""
    if row := catalogue.stored.get(entry.video_id):
        return Timebase.of(row)
    try:
        video = probe(entry.path)
    except BadFileError as error:
        catalogue.failed.setdefault(entry.path, str(error))
        return None
    return Timebase(video.stated_duration_s or math.inf, video.frame_rate, video.start_timecode)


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
    return {"version": 2, "video_id": key, "rows": digest([vars(each) for each in annotations])}
