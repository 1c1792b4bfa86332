"""The flow `build-movielights`: from a library to a store, and on to training and evaluation."""

from pathlib import Path
from typing import Any

from movielights.flows.declare import flow
from movielights.flows.runner import say
from movielights.flows.update import finish, journalled, train_and_evaluate, update
from movielights.storage.store import Store
from movielights.tasks.plan.steps import writing
from movielights.tasks.plan.update import BuildReport
from movielights.tasks.project import open_project
from movielights.tasks.upkeep.summary import build_headline


@flow("build-movielights", build_headline)
def build_movielights(
    library: Path,
    store: Path,
    overlay: Path | None = None,
    audio_encoder: str | None = None,
    device: str | None = None,
    readers: int | None = None,
    only: str | None = None,
    train: bool = True,
    moved: bool = False,
    yes: bool = False,
    no_overlay: bool = False,
    decode_again: bool = False,
) -> BuildReport:
    """Bring a store up to date with a library of films and trailers, then train and evaluate CLC.

    Args:
        library: The folder of films and trailers. It is only read.
        store: The folder of Parquet tables and models.
        overlay: A second folder for settings, trailers and annotations.
        audio_encoder: By default the store's own, or panns for a new store.
        device: auto, cpu, cuda or cuda:N.
        readers: The most videos to read at once.
        only: Work only on the titles that contain this.
        train: Whether to train and evaluate afterwards.
        moved: Accept that the store's library is now at another path.
        yes: Agree to decode stored films again, if a changed setting calls for it.
        no_overlay: Stop using the overlay that the store remembers.
        decode_again: Decode again the videos that an earlier release decoded, to find their shots anew.
    """
    options: dict[str, Any] = {
        "audio_encoder": audio_encoder,
        "device": device,
        "readers": readers,
        "no_overlay": no_overlay,
    }
    open_project(library, opened := Store(store), overlay, moved=moved, **options)
    with journalled(opened):
        with writing(opened, say):
            # The run that this one waited for may have made the store, or changed what it remembers.
            project = open_project(library, opened, overlay, moved=moved, **options)
            report = update(project, only=only, yes=yes, decode_again=decode_again)
        if train:
            train_and_evaluate(project, report, device)
        return finish(project.store, report)
