"""Removing videos from the store, which nothing else does."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from movielights.storage.errors import UsageError
from movielights.storage.journal import Labelled, note, read_journal
from movielights.storage.paths import is_out_of_reach
from movielights.storage.store import Store
from movielights.tasks.catalogue.scan import take_catalogue
from movielights.tasks.plan.steps import STEPS
from movielights.tasks.project import project_of
from movielights.tasks.settings import names

_OF_PEOPLE = ("annotations", "tag_splits")


@dataclass(frozen=True)
class Prunable:
    """A video to remove. One that people labelled keeps those labels, its row in `videos` and its film's split."""

    video_id: str
    path: str
    in_library: bool
    size_bytes: int
    has_people_labels: bool


def find_prunable(store: Store, titles: Sequence[str] = ()) -> list[Prunable]:
    """The videos of these titles or, given none, those that the library lacked at the last run and lacks now."""
    rows = store.read_all("videos").sort_by("path").to_pylist()
    for title in titles:
        if not any(names(title, title=row["title"]) for row in rows):
            raise UsageError(f"The store has no film {title!r}. Give its whole title, or end it with *.")
    found, gone = [], set() if titles else _gone(store, [row for row in rows if not row["in_library"]])
    for row in rows:
        key = row["video_id"]
        if any(names(title, title=row["title"]) for title in titles) or key in gone:
            size = sum(store.file(table, key).info().size or 0 for step in STEPS for table in step.writes)
            of_people = any(store.has(table, key) for table in _OF_PEOPLE)
            if size or not of_people:
                found.append(Prunable(key, row["path"], row["in_library"], size, of_people))
    return found


def spared(store: Store, prunable: Sequence[Prunable]) -> dict[str, str]:
    """By path, the movies that the last run missed and that are not `prunable`, with the way to remove each."""
    keys = {video.video_id for video in prunable}
    return {
        row[
            "path"
        ]: f"it is back, cannot be read, or is on a disk that may not be mounted. To prune it, name {row['title']}"
        for key, row in store.videos().items()
        if row["kind"] == "movie" and not row["in_library"] and key not in keys and store.has("shots", key)
    }


def _gone(store: Store, missed: list[dict[str, Any]]) -> set[str]:
    """A disk that was away during the last run may be back, and a file that cannot be read has not gone."""
    if not missed:
        return set()
    catalogue = take_catalogue(project_of(store))
    unread = tuple(map(str, catalogue.failed | catalogue.waiting))
    rows = [row for row in missed if row["video_id"] not in catalogue.entries and not row["path"].startswith(unread)]
    away = {
        row["film_id"] for row in rows if row["kind"] == "movie" and is_out_of_reach(Path(row["path"]), row["title"])
    }
    return {row["video_id"] for row in rows if row["film_id"] not in away}


def prune(store: Store, videos: Sequence[Prunable]) -> None:
    """Last step first, so that a kill leaves every join true."""
    keys, labels = {video.video_id for video in videos}, read_journal(store).labels
    lost = {key: Labelled(title=labels[key].title, positives=0, digest="") for key in keys & labels.keys()}
    note(store, labels=labels | lost)  # so that the next run trains, whether the films come back or not
    for key in keys:
        store.remove("shots", key)
    going = {video.video_id for video in videos if not video.has_people_labels}
    staying = {row["film_id"] for row in store.read_all("videos").to_pylist() if row["video_id"] not in going}
    for film_id in set(store.keys("splits")) - staying:
        store.remove("splits", film_id)
    for video in videos:
        if video.has_people_labels:
            [row] = store.read("videos", video.video_id).to_pylist()
            store.write_rows("videos", video.video_id, [row | {"in_library": False}], {"video_id": video.video_id})
        else:
            store.remove("videos", video.video_id)
