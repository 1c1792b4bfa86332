"""Bringing a store up to date with its library: what `build-movielights` and `relabel-movielights` share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from prefect.runtime import flow_run

from movielights.flows import artifacts, stages
from movielights.flows.decoders import decoder_for
from movielights.flows.each_video import run_stage
from movielights.flows.evaluate import evaluate_clc
from movielights.flows.stages import say
from movielights.flows.train import TrainReport, train_clc
from movielights.storage.errors import MovieLightsError, UsageError, may_pass
from movielights.storage.journal import Labelled, Run, note, read_journal
from movielights.storage.models import StoredModel
from movielights.storage.store import Store, digest
from movielights.tasks.catalogue.register import register_videos
from movielights.tasks.labelling.annotations import register_annotations
from movielights.tasks.labelling.changes import label_changes, labels_in_brief
from movielights.tasks.labelling.splits import store_splits
from movielights.tasks.learning.evaluation import Evaluation, standing_evaluation
from movielights.tasks.learning.promotion import is_settled
from movielights.tasks.learning.training import NothingToTrainOnError, training_recipe
from movielights.tasks.plan.plan import Job, Plan
from movielights.tasks.project import Project


@dataclass
class BuildReport:
    """`done` counts the videos that each step worked on. `failed` and `changes` are by file and by title."""

    done: dict[str, int] = field(default_factory=dict)
    failed: dict[Path, str] = field(default_factory=dict)
    changes: dict[str, str] = field(default_factory=dict)
    labels: dict[str, Labelled] = field(default_factory=dict)
    pace: str | None = None
    training: TrainReport | None = None
    untrained_because: str | None = None
    evaluation: Evaluation | None = None

    @property
    def trained(self) -> bool:
        return bool(self.training and self.training.trained)


class BuildFailedError(MovieLightsError):
    """Some files could not be used. Everything else was done."""

    def __init__(self, report: BuildReport) -> None:
        super().__init__("; ".join(f"{path}: {cause}" for path, cause in report.failed.items()))
        self.report = report


@contextmanager
def journalled(store: Store) -> Iterator[None]:
    """Keep for `status` the error that ends a run. The store's lock may be another run's, and its disk may be full."""
    try:
        yield
    except (MovieLightsError, OSError) as error:
        if store.manifest() and not isinstance(error, BuildFailedError):
            with suppress(OSError), store.writing(on_wait=None):
                note(store, stopped_by=f"{flow_run.flow_name}, at {_now()}: {error}")
        raise


def update_store(plan: Plan, *, yes: bool) -> BuildReport:
    """Run every step that has work. The caller holds the store's lock."""
    project, store, catalogue = plan.project, plan.store, plan.catalogue
    for remark in catalogue.idle_settings:
        say(remark)
    if (again := plan.decoded_again()) and not yes:
        reasons = "; ".join(f"{count} for {reason}" for reason, count in again.items())
        raise UsageError(f"Stored films would be decoded again: {reasons}. Run `build` with --yes to go ahead.")

    report, journal = BuildReport(failed=catalogue.failed), read_journal(store)
    if store.manifest():
        note(store, stopped_by=f"{flow_run.flow_name}, begun at {_now()}: it is still running, or was stopped")
    refused = {key: tried for key, tried in journal.refused.items() if key in catalogue.entries}

    def run(stage: stages.Stage, jobs: list[Job], *more: object, readers: int | None = None) -> None:
        errors = run_stage(stage, plan, jobs, *more, readers=readers)
        for job in jobs:
            refused.pop(job.entry.video_id, None)
            if (error := errors.get(job.entry.video_id)) is None:
                report.done[stage.name] = report.done.get(stage.name, 0) + 1
                continue
            report.failed[job.entry.path] = str(error)
            if stage is not stages.sound:  # which no later step needs
                plan.give_up(job.entry)
            if stage is stages.pictures and not may_pass(error):
                refused[job.entry.video_id] = plan.attempt(job.entry)

    if plan.sound() or plan.pictures():
        with decoder_for(plan) as decoder:
            _register(plan)
            run(stages.pictures, plan.pictures(), decoder, readers=decoder.readers)
            run(stages.sound, plan.sound(), decoder, readers=decoder.readers)
            report.pace = decoder.pace()
        _register_again(plan)  # which finds twins, before an inbox trailer is matched with all the videos of its film
    else:
        _register(plan)
    run(stages.matches, plan.matches())
    run(stages.scenes, plan.scenes())
    run(stages.labels, plan.labels())

    if "matches" in report.done:  # an inbox trailer takes the title of its film
        _register_again(plan)
    register_annotations(store, catalogue)
    store_splits(store, catalogue, project.settings)

    report.labels = labels_in_brief(store, catalogue.stored)
    report.changes = label_changes(journal.labels, report.labels)
    untried = {str(entry.path) for entry in catalogue.entries.values() if not plan.is_chosen(entry)}
    failed = {path: cause for path, cause in journal.failed.items() if path in untried} | _by_name(report.failed)
    waiting = {path: why for path, why in _by_name(catalogue.waiting | plan.put_off()).items() if path not in failed}
    note(store, failed=failed, waiting=waiting, skipped=_by_name(catalogue.skipped), refused=refused)
    if report.done or report.changes or failed != journal.failed:
        artifacts.publish_data_set(store, report.changes, failed)
    return report


def train_and_evaluate(project: Project, report: BuildReport, device: str | None) -> None:
    store = project.store
    try:
        if not is_settled(store, StoredModel(store, digest(training_recipe(store, project.settings)))):
            report.training = train_clc(store.path, device=device)
        standing = None if report.training else standing_evaluation(store)
        report.evaluation = standing or evaluate_clc(store.path, device=device, rescan=False)
    except NothingToTrainOnError as error:
        report.untrained_because = str(error)


def finish(store: Store, report: BuildReport) -> BuildReport:
    """Until this point a run's changes count as new, so the next run trains on them if this one is killed."""
    good = {} if report.failed else {"last_good_run": Run(flow=flow_run.flow_name or "", finished=_now())}
    with store.writing(say):
        note(store, labels=report.labels, stopped_by=None, **good)
    if report.failed:
        raise BuildFailedError(report)
    return report


def _register(plan: Plan) -> None:
    project = plan.project
    plan.store.remember(
        library=str(project.library),
        overlay=project.overlay and str(project.overlay),
        audio_encoder=project.audio_encoder,
        encoders={"visual": plan.visual_encoder, "audio": plan.audio_encoder},
        synthetic=project.settings.synthetic,
    )
    register_videos(plan.store, plan.catalogue)
    plan.regroup()


def _register_again(plan: Plan) -> None:
    plan.catalogue.stored = {row["video_id"]: row for row in plan.store.read_all("videos").to_pylist()}
    _register(plan)


def _by_name(reasons: dict[Path, str]) -> dict[str, str]:
    return {str(path): reason for path, reason in reasons.items()}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
