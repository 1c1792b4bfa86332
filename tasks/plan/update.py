"""Bringing a store up to date with its library: what `build` and `relabel` share."""

from dataclasses import dataclass, field
from pathlib import Path

from movielights.storage.errors import PassingFaultError, UsageError
from movielights.storage.journal import Labelled, note, read_journal
from movielights.storage.models import HIGHLIGHTS, TAGS, current_model
from movielights.tasks.catalogue.register import compare_films, register_videos, restore_rows
from movielights.tasks.catalogue.repairs import forget_repaired
from movielights.tasks.catalogue.scan import take_catalogue
from movielights.tasks.labelling.annotations import register_annotations
from movielights.tasks.labelling.splits import store_splits
from movielights.tasks.learning.changes import label_changes, labels_in_brief
from movielights.tasks.plan.mending import mend
from movielights.tasks.plan.misread import decoded_by_earlier_release, find_misread
from movielights.tasks.plan.plan import Plan
from movielights.tasks.plan.run import Execution, OpenDecoder, local_decoder
from movielights.tasks.plan.steps import STEPS
from movielights.tasks.progress import Runner
from movielights.tasks.project import Project
lazy from movielights.tasks.learning.evaluation import Evaluation
lazy from movielights.tasks.learning.training import TrainReport, store_scores


@dataclass
class BuildReport:
    """`done` counts the videos that each step worked on. `failed` is by file, and `changes` of labels by title."""

    done: dict[str, int] = field(default_factory=dict)
    failed: dict[Path, str] = field(default_factory=dict)
    changes: dict[str, str] = field(default_factory=dict)
    labels: dict[str, Labelled] = field(default_factory=dict)
    has_news: bool = False
    pace: str | None = None
    training: TrainReport | None = None
    untrained_because: str | None = None
    evaluation: Evaluation | None = None

    @property
    def trained(self) -> bool:
        return bool(self.training and self.training.trained)


def update_store(
    project: Project,
    runner: Runner,
    open_decoder: OpenDecoder = local_decoder,
    *,
    only: str | None = None,
    for_trailers: bool = False,
    yes: bool = False,
    decode_again: bool = False,
    run: str | None = None,
) -> BuildReport:
    """Scan the library, and run every step that has work. The caller holds the store's lock.

    A `run` that is named is recorded as unfinished, until the caller records its end.
    """
    store, lost = project.store, mend(project.store, runner)
    if run and store.exists():
        note(store, stopped_by=f"{run}: it is still running, or was stopped")
    plan = runner.call("scan", None, lambda: Plan(project, take_catalogue(project), STEPS, only, for_trailers))
    for remark in plan.catalogue.idle_settings:
        runner.say(remark)
    if (again := plan.decoded_again()) and not yes:
        reasons = "; ".join(f"{count} for {reason}" for reason, count in again.items())
        raise UsageError(f"Stored films would be decoded again: {reasons}. Run `build` with --yes to go ahead.")
    restore_rows(store, plan.catalogue)
    forget_repaired(store, plan.catalogue, runner)
    misread = find_misread(plan)
    plan.renew(misread if decode_again else {})

    execution, pace = Execution(plan, runner), None
    if any(plan.jobs[step.name] for step in STEPS if step.decodes):
        runner.say("Loading the networks. Their weights are downloaded the first time.")
        with open_decoder(plan) as decoder:
            _remember(plan)
            for step in filter(lambda step: step.decodes, STEPS):
                execution.run(step, decoder)
            pace = decoder.pace()
    _remember(plan)
    for step in filter(lambda step: not step.decodes, STEPS):
        if step.by_film:
            compare_films(store, plan.catalogue)
            register_videos(store, plan.catalogue, plan.settings)
            plan.revise()
        execution.run(step)
    if "matches" in execution.done:  # an inbox trailer takes the title of its film
        register_videos(store, plan.catalogue, plan.settings)
    register_annotations(store, plan.catalogue)
    store_splits(store, plan.catalogue, plan.settings)
    if lost:
        _finish_mending(plan, lost, runner)
    return _record(execution, misread, pace)


def _remember(plan: Plan) -> None:
    overlay, facts = plan.project.overlay, {"visual_encoder", "audio_encoder", "synthetic"}
    plan.store.remember(
        library=plan.project.library,
        overlay=overlay,
        overlay_has_files=bool(overlay and any(overlay.iterdir())),
        encoders=plan.encoders,
        **plan.settings.model_dump(include=facts),
    )


def _finish_mending(plan: Plan, lost: list[tuple[str, str]], runner: Runner) -> None:
    """Score again what lost its scores, and report what has not come back."""
    for model in filter(None, (current_model(plan.store, kind) for kind in (HIGHLIGHTS, TAGS))):
        if not model.damage():
            store_scores(model, plan.settings.device, runner)
    for table, key in lost:
        if not table.endswith("splits") and not plan.store.has(table, key):
            way_on = "Put back its highlights.csv or review" if table == "annotations" else "Put its video back"
            why = f"it was lost, and could not be made again. {way_on}, or restore it from a backup of the store"
            plan.catalogue.failed[Path(plan.store.file(table, key))] = why


def _record(execution: Execution, misread: dict[str, list[str]], pace: str | None) -> BuildReport:
    """Keep in the journal what failed, waits or was skipped. Videos that the plan left out keep their entries."""
    plan, journal = execution.plan, read_journal(execution.plan.store)
    catalogue, entries = plan.catalogue, plan.catalogue.entries
    untried = entries.keys() - plan.chosen
    refused = {key: attempt for key, attempt in journal.refused.items() if key in untried}
    for (step, key), error in execution.errors.items():
        catalogue.failed[entries[key].path] = str(error)
        if step == "pictures" and not isinstance(error, PassingFaultError):
            refused[key] = plan.attempt(entries[key])
    paths = {str(entries[key].path) for key in untried}
    failed = {path: cause for path, cause in journal.failed.items() if path in paths} | _by_name(catalogue.failed)
    waiting = {path: why for path, why in _by_name(catalogue.waiting | plan.put_off()).items() if path not in failed}
    same_film: dict[str, list[str]] = {}
    for film_id, reasons in catalogue.same_film.items():
        same_film.setdefault(entries[film_id].title or "", []).extend(reasons)
    skipped = _by_name(catalogue.skipped)
    files = {"failed": failed, "waiting": waiting, "skipped": skipped, "refused": refused}
    misread = {key: misread[key] for key in decoded_by_earlier_release(plan) if key in misread}
    note(plan.store, **files, same_film=same_film, misread=misread)

    labels = labels_in_brief(plan.store, catalogue.stored)
    changes = label_changes(journal.labels, labels)
    has_news = bool(execution.done or changes or failed != journal.failed)
    return BuildReport(dict(execution.done), catalogue.failed, changes, labels, has_news, pace)


def _by_name(reasons: dict[Path, str]) -> dict[str, str]:
    return {str(path): reason for path, reason in reasons.items()}
