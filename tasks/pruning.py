"""Removing videos from the store, which nothing else does."""

from collections.abc import Sequence
from dataclasses import dataclass

from storage.errors import UsageError
from storage.schemas import SCHEMAS, Table
from storage.store import Store, made_from
from tasks.settings import names

_MADE_FROM_SHOTS = made_from("shots")
_OF_PEOPLE: list[Table] = [table for table in SCHEMAS if table not in {*_MADE_FROM_SHOTS, "videos", "splits"}]


@dataclass(frozen=True)
class Prunable:
    """A video to remove. One that people labelled keeps those labels, its row in `videos` and its film's split."""

    video_id: str
    path: str
    in_library: bool
    size_bytes: int
    has_people_labels: bool


def find_prunable(store: Store, titles: Sequence[str] = ()) -> list[Prunable]:
    """The videos of these titles or, given none, those that the last run did not find in the library."""
    rows = store.read_all("videos").sort_by("path").to_pylist()
    for title in titles:
        if not any(names(title, title=row["title"]) for row in rows):
            raise UsageError(f"The store has no film {title!r}. Give its whole title, or end it with *.")
    found = []
    for row in rows:
        key = row["video_id"]
        if any(names(title, title=row["title"]) for title in titles) if titles else not row["in_library"]:
            size = sum(store.file(table, key).stat().st_size for table in _MADE_FROM_SHOTS if store.has(table, key))
            of_people = any(store.has(table, key) for table in _OF_PEOPLE)
            if size or not of_people:
                found.append(Prunable(key, row["path"], row["in_library"], size, of_people))
    return found


def prune(store: Store, videos: Sequence[Prunable]) -> None:
    """Last step first, so that a kill leaves every join true."""
    for video in videos:
        store.remove("shots", video.video_id)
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
