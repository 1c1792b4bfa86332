"""Bringing a store up to date with its library: what `build` and `relabel` share."""

from dataclasses import dataclass, field
from pathlib import Path

from movielights.storage.errors import UsageError, may_pass
from movielights.storage.journal import Labelled, note, read_journal
from movielights.tasks.catalogue.register import register_videos
from movielights.tasks.labelling.annotations import register_annotations
from movielights.tasks.labelling.splits import store_splits
from movielights.tasks.learning.changes import label_changes, labels_in_brief
from movielights.tasks.plan.plan import Plan
from movielights.tasks.plan.run import Execution, OpenDecoder, local_decoder
from movielights.tasks.progress import Runner
lazy from movielights.tasks.learning.evaluation import Evaluation
lazy from movielights.tasks.learning.training import TrainReport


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
    plan: Plan, runner: Runner, open_decoder: OpenDecoder = local_decoder, *, yes: bool = False
) -> BuildReport:
    """Run every step that has work. The caller holds the store's lock."""
    for remark in plan.catalogue.idle_settings:
        runner.say(remark)
    if (again := plan.decoded_again()) and not yes:
        reasons = "; ".join(f"{count} for {reason}" for reason, count in again.items())
        raise UsageError(f"Stored films would be decoded again: {reasons}. Run `build` with --yes to go ahead.")

    execution, pace = Execution(plan, runner), None
    if any(plan.jobs[step.name] for step in plan.steps if step.decodes):
        runner.say("Loading the networks. Their weights are downloaded the first time.")
        with open_decoder(plan) as decoder:
            _register(plan)
            for step in filter(lambda step: step.decodes, plan.steps):
                execution.run(step, decoder)
            pace = decoder.pace()
    _register(plan)  # which finds twins, so that an inbox trailer is matched with all the videos of its film
    for step in filter(lambda step: not step.decodes, plan.steps):
        execution.run(step)
    if "matches" in execution.done:  # an inbox trailer takes the title of its film
        _register(plan)
    register_annotations(plan.store, plan.catalogue)
    store_splits(plan.store, plan.catalogue, plan.settings)
    return _record(execution, pace)


def _register(plan: Plan) -> None:
    facts = plan.settings.model_dump(include={"visual_encoder", "audio_encoder", "synthetic"})
    plan.store.remember(library=plan.project.library, overlay=plan.project.overlay, encoders=plan.encoders, **facts)
    register_videos(plan.store, plan.catalogue)
    plan.revise()


def _record(execution: Execution, pace: str | None) -> BuildReport:
    """Keep in the journal what failed, waits or was skipped. Videos that the plan left out keep their entries."""
    plan, journal = execution.plan, read_journal(execution.plan.store)
    catalogue, entries = plan.catalogue, plan.catalogue.entries
    untried = entries.keys() - plan.chosen
    refused = {key: attempt for key, attempt in journal.refused.items() if key in untried}
    for (step, key), error in execution.errors.items():
        catalogue.failed[entries[key].path] = str(error)
        if step == "pictures" and not may_pass(error):
            refused[key] = plan.attempt(entries[key])
    paths = {str(entries[key].path) for key in untried}
    failed = {path: cause for path, cause in journal.failed.items() if path in paths} | _by_name(catalogue.failed)
    waiting = {path: why for path, why in _by_name(catalogue.waiting | plan.put_off()).items() if path not in failed}
    note(plan.store, failed=failed, waiting=waiting, skipped=_by_name(catalogue.skipped), refused=refused)

    labels = labels_in_brief(plan.store, catalogue.stored)
    changes = label_changes(journal.labels, labels)
    has_news = bool(execution.done or changes or failed != journal.failed)
    return BuildReport(dict(execution.done), catalogue.failed, changes, labels, has_news, pace)


def _by_name(reasons: dict[Path, str]) -> dict[str, str]:
    return {str(path): reason for path, reason in reasons.items()}
