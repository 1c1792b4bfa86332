"""The flow `relabel-movielights`: taking in new trailers, as a service does on a schedule."""

from collections.abc import Container
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from prefect.runtime import flow_run

from movielights.flows.declare import flow
from movielights.flows.runner import say
from movielights.flows.update import finish, journalled, train_and_evaluate, update
from movielights.storage.errors import BadFileError, may_pass
from movielights.storage.journal import read_journal
from movielights.storage.store import Store
from movielights.storage.video_id import video_id
from movielights.tasks.plan.steps import writing
from movielights.tasks.plan.update import BuildReport
from movielights.tasks.project import library_of, open_project
from movielights.tasks.upkeep.summary import build_headline


@flow("relabel-movielights", build_headline)
def relabel_movielights(
    store: Path,
    library: Path | None = None,
    overlay: Path | None = None,
    audio_encoder: str | None = None,
    device: str | None = None,
    readers: int | None = None,
) -> BuildReport:
    """Take in new trailers and the films that they need, update those films' labels, and retrain if one changed.

    Args:
        store: The folder of Parquet tables and models.
        library: The folder of films and trailers; by default the store's own.
        overlay: A second folder for settings, trailers and annotations; by default the store's own.
        audio_encoder: By default the store's own, or panns for a new store.
        device: auto, cpu, cuda or cuda:N.
        readers: The most videos to read at once.
    """
    opened, library = Store(store), library or library_of(Store.open(store))
    options: dict[str, Any] = {"audio_encoder": audio_encoder, "device": device, "readers": readers}
    with journalled(opened):
        open_project(library, opened, overlay, **options)
        with ExitStack() as stack:
            if not _take_turn(opened, stack):
                say("Another scheduled run is already waiting for the store, and will do this one's work.")
                return BuildReport()
            project = open_project(library, opened, overlay, **options)
            reported = read_journal(opened).failed
            report = update(project, for_trailers=True)

        for title, change in report.changes.items():
            say(f"{title}: {change}.")
        if report.changes:
            train_and_evaluate(project, report, device)
            if not (report.training or report.untrained_because):
                say("There is nothing new to train on, so the model in use stays.")
        else:
            say("No label changed.")
        # One bad file must not fail every run of the schedule. `status` goes on listing it.
        refused = read_journal(opened).refused
        report.failed = {
            path: cause
            for path, cause in report.failed.items()
            if reported.get(str(path)) != cause or not _is_bad(path, refused)
        }
        return finish(opened, report)


def _is_bad(path: Path, refused: Container[str]) -> bool:
    """Whether a file that failed is itself at fault, and not the memory, the disk or MovieLights."""
    try:
        return video_id(path) in refused or path.suffix.lower() == ".csv"
    except BadFileError as error:  # it is empty, say, and so has no id to be refused by
        return not may_pass(error)


def _take_turn(store: Store, stack: ExitStack) -> bool:
    """Take the store's lock. Scheduled runs do not pile up behind a long build: only one waits."""
    with ExitStack() as queue:
        if "auto-scheduled" in flow_run.tags:
            try:
                queue.enter_context(FileLock(store.path / ".relabel-queue", blocking=False))
            except Timeout:
                return False
        stack.enter_context(writing(store, say))
    return True
