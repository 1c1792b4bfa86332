"""What `build-movielights` and `relabel-movielights` share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from prefect.runtime import flow_run

from movielights.flows import artifacts
from movielights.flows.cluster import cluster_decoder
from movielights.flows.declare import EXPLAINED
from movielights.flows.evaluate import evaluate_clc
from movielights.flows.runner import PREFECT, log, say
from movielights.flows.server import blaming_server
from movielights.flows.train import train_clc
from movielights.storage.errors import DamagedStoreError, MovieLightsError
from movielights.storage.journal import Run, note
from movielights.storage.models import StoredModel, model_in_use
from movielights.storage.store import Store, digest
from movielights.tasks.learning.detector import NothingToTrainOnError, training_recipe
from movielights.tasks.learning.evaluation import evaluate
from movielights.tasks.learning.promotion import is_settled
from movielights.tasks.learning.training import scores_left
from movielights.tasks.plan.run import local_decoder
from movielights.tasks.plan.steps import writing
from movielights.tasks.plan.update import BuildReport, update_store
from movielights.tasks.project import Project
from movielights.tasks.upkeep.status import read_status
from movielights.tasks.upkeep.summary import build_lines, show


class BuildFailedError(MovieLightsError):
    """Some files could not be used. Everything else was done."""

    def __init__(self, report: BuildReport) -> None:
        super().__init__("; ".join(f"{path}: {cause}" for path, cause in report.failed.items()))
        self.report = report


@contextmanager
def journalled(store: Store) -> Iterator[None]:
    """Record the error that ends a run, for `status`, unless another run holds the store or its disk is full."""
    try:
        with blaming_server():
            yield
    except EXPLAINED as error:
        if store.exists() and not isinstance(error, BuildFailedError):
            with suppress(OSError, DamagedStoreError), writing(store, on_wait=None):
                note(store, stopped_by=f"{flow_run.flow_name}, at {_now()}: {error}")
        raise


def update(project: Project, **options: Any) -> BuildReport:
    """Scan the library and run the steps. The caller holds the store's lock."""
    decoder = cluster_decoder if project.settings.dask_scheduler else local_decoder
    report = update_store(project, PREFECT, decoder, run=f"{flow_run.flow_name}, begun at {_now()}", **options)
    if report.has_news:
        artifacts.publish_data_set(project.store, report.changes)
    return report


def train_and_evaluate(project: Project, report: BuildReport, device: str | None) -> None:
    """Each is a flow of its own, which is started only if it has something to do."""
    store = project.store
    try:
        if not is_settled(StoredModel(store, digest(training_recipe(store, project.settings)))):
            report.training = train_clc(store.path, device=device)
    except NothingToTrainOnError as error:
        report.untrained_because = str(error)
        return
    model = model_in_use(store)
    report.evaluation = None if report.training or scores_left(model) else evaluate(store, model)
    if not report.evaluation or report.evaluation.model_dump(mode="json") != model.read("evaluation"):
        report.evaluation = evaluate_clc(store.path, device=device, rescan=False)


def finish(store: Store, report: BuildReport) -> BuildReport:
    """Record the run and sum it up. Only now do its label changes count as trained on, in case it is killed."""
    good = {} if report.failed else {"last_good_run": Run(flow=flow_run.flow_name or "", finished=_now())}
    with writing(store, say):
        note(store, labels=report.labels, stopped_by=None, **good)
    artifacts.publish_failures(store)
    log(lines := list(build_lines(report, read_status(store))))
    show(lines)
    if report.failed:
        raise BuildFailedError(report)
    return report


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
