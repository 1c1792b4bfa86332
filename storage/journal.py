"""What the last builds and re-labellings found, kept in the store as `journal.json`."""

from pydantic import BaseModel

from movielights.storage.errors import DamagedStoreError
from movielights.storage.store import Store


class Run(BaseModel):
    flow: str
    finished: str


class Labelled(BaseModel):
    """A movie's labels in brief."""

    title: str
    positives: int
    digest: str


class Journal(BaseModel):
    """`failed`, `waiting` and `skipped` give a reason by path, as of the last run that got to its end.

    `refused` has the videos that proved bad in decoding, with a digest of what was tried. `labels` are those that
    training last took into account. `stopped_by` says why the last run has not finished, if it has not.
    """

    last_good_run: Run | None = None
    stopped_by: str | None = None
    failed: dict[str, str] = {}
    waiting: dict[str, str] = {}
    skipped: dict[str, str] = {}
    refused: dict[str, str] = {}
    labels: dict[str, Labelled] = {}
    #: By `video_id`, the files that a movie's annotations were last read from.
    label_files: dict[str, list[str]] = {}
    #: By title, why several videos are held to be one film.
    same_film: dict[str, list[str]] = {}
    #: For each video that an earlier release decoded, what that release did not notice in it.
    misread: dict[str, list[str]] = {}


def read_journal(store: Store) -> Journal:
    """Nothing in it is precious, so a damaged one reads as new, and says so."""
    try:
        return Journal(**store.read_json("journal.json"))
    except DamagedStoreError as error:
        return Journal(stopped_by=str(error))


def note(store: Store, **facts: object) -> None:
    """Change some of the journal's fields."""
    store.write_json("journal.json", read_journal(store).model_copy(update=facts).model_dump())
