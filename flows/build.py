"""The flow `build-movielights`: from a library to a store, and on to training and evaluation."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prefect import flow

from flows import stages
from flows.evaluate import evaluate_clc
from flows.stages import say
from flows.train import train_clc
from storage.errors import BadFileError, MovieLightsError, UsageError
from tasks.annotations import register_annotations
from tasks.evaluation import Evaluation
from tasks.plan import Job, Plan
from tasks.progress import by_shares, progress_bar
from tasks.project import open_project
from tasks.register import register_videos
from tasks.settings import AudioEncoderName
from tasks.splits import store_splits
from tasks.training import NothingToTrainOnError, is_trained, training_recipe

if TYPE_CHECKING:
    from tasks.ingest import Ingester


@dataclass
class BuildReport:
    """`done` counts the videos that each step worked on. `failed` gives the cause for each file."""

    done: dict[str, int] = field(default_factory=dict)
    failed: dict[Path, str] = field(default_factory=dict)
    pace: str | None = None
    trained: bool = False
    untrained_because: str | None = None
    evaluation: Evaluation | None = None


class BuildFailedError(MovieLightsError):
    """Some files could not be used. Everything else was done."""

    def __init__(self, report: BuildReport) -> None:
        super().__init__("; ".join(f"{path}: {cause}" for path, cause in report.failed.items()))
        self.report = report


@flow(name="build-movielights", persist_result=False)
def build_movielights(
    library: Path,
    store: Path,
    overlay: Path | None = None,
    audio_encoder: AudioEncoderName | None = None,
    device: str | None = None,
    readers: int | None = None,
    only: str | None = None,
    train: bool = True,
    moved: bool = False,
    yes: bool = False,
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
    """
    options = {"audio_encoder": audio_encoder, "device": device, "readers": readers}
    project = open_project(library, store, overlay, moved=moved, **options)
    with project.store.writing(say):
        # The run that this one waited for may have made the store, or changed what it remembers.
        plan = stages.scan(open_project(library, store, overlay, moved=moved, **options), only)
        report = _update_store(plan, yes)

    if train:
        try:
            if not is_trained(project.store, training_recipe(project.store, project.settings)):
                report.trained = train_clc(store, device=device).trained
            report.evaluation = evaluate_clc(store, device=device)
        except NothingToTrainOnError as error:
            report.untrained_because = str(error)
    if report.failed:
        raise BuildFailedError(report)
    return report


def _update_store(plan: Plan, yes: bool) -> BuildReport:
    project, store, catalogue = plan.project, plan.store, plan.catalogue
    for remark in catalogue.idle_settings:
        say(remark)
    if (again := plan.decoded_again()) and not yes:
        reasons = "; ".join(f"{count} for {reason}" for reason, count in again.items())
        raise UsageError(f"Stored films would be decoded again: {reasons}. Add --yes to go ahead.")

    report = BuildReport(failed=catalogue.failed)
    ingester = _load_networks(plan)
    store.remember(
        library=str(project.library),
        overlay=project.overlay and str(project.overlay),
        audio_encoder=project.audio_encoder,
        encoders={"visual": plan.visual_encoder, "audio": plan.audio_encoder},
        synthetic=project.settings.synthetic,
    )
    register_videos(store, catalogue)
    if ingester:
        _run(stages.pictures, plan.pictures(), plan, report, ingester)
        _run(stages.sound, plan.sound(), plan, report, ingester)
        report.pace = ingester.pace()
    _run(stages.matches, plan.matches(), plan, report)
    _run(stages.scenes, plan.scenes(), plan, report)
    _run(stages.labels, plan.labels(), plan, report)

    if report.done:
        catalogue.stored = {row["video_id"]: row for row in store.read_all("videos").to_pylist()}
        register_videos(store, catalogue)
    register_annotations(store, catalogue)
    store_splits(store, catalogue, project.settings)
    failed = {str(path): cause for path, cause in report.failed.items()}
    store.remember(last_build={"finished": datetime.now(UTC).isoformat(timespec="seconds"), "failed": failed})
    return report


def _load_networks(plan: Plan) -> "Ingester | None":
    """All that the run will need, so that missing weights stop it before any decoding."""
    if not plan.sound() and not plan.pictures():
        return None
    from tasks.ingest import Ingester

    say("Loading the networks. Their weights are downloaded the first time.")
    ingester = Ingester(plan.project.settings)
    ingester.load_audio_encoder(plan.project.audio_encoder)
    if plan.pictures():
        ingester.load_picture_networks()
    return ingester


def _run(stage: Any, jobs: list[Job], plan: Plan, report: BuildReport, ingester: "Ingester | None" = None) -> None:
    """Run a task for each job. A bad file is noted and dropped from the plan, and the others go on."""
    if not jobs:
        return
    sizes = [job.entry.size if ingester else 1 for job in jobs]
    stopping = threading.Event()

    def run_one(job: Job, show: Callable[[float], None]) -> None:
        def on_progress(share: float) -> None:
            if stopping.is_set():
                raise InterruptedError("the run was stopped")
            show(share)

        try:
            stage(plan, job, *([ingester, on_progress] if ingester else []))
        except BadFileError as error:
            say(f"{job.entry.path}: {error}")
            report.failed[job.entry.path] = str(error)
            if stage is stages.pictures:
                plan.give_up(job.entry)
        show(1)

    say(f"{stage.name.capitalize()}: {len(jobs)} video{'s' * (len(jobs) > 1)}")
    with progress_bar(sum(sizes)) as advance, ThreadPoolExecutor(ingester.readers if ingester else 1) as pool:
        try:
            # Each thread takes a copy of the context, from which Prefect knows the flow that a task belongs to.
            futures = [
                pool.submit(copy_context().run, run_one, job, by_shares(advance, size))
                for job, size in zip(jobs, sizes, strict=True)
            ]
            for future in as_completed(futures):
                future.result()
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
    if done := sum(job.entry.path not in report.failed for job in jobs):
        report.done[stage.name] = done
