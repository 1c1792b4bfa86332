"""The steps of the flows as Prefect tasks. The store is the only cache, so Prefect's is off."""

from collections.abc import Callable
from functools import partial
from typing import Any

from prefect import State, Task, get_run_logger, task
from prefect.cache_policies import NO_CACHE

from movielights.storage.errors import may_pass
from movielights.storage.models import StoredModel
from movielights.storage.store import Store
from movielights.tasks.catalogue.scan import take_catalogue
from movielights.tasks.ingest.features import Decoder, store_pictures, store_scenes, store_sound
from movielights.tasks.labelling.labels import store_labels
from movielights.tasks.learning import training
from movielights.tasks.plan.plan import Job, Plan
from movielights.tasks.progress import console
from movielights.tasks.project import Project
lazy from movielights.tasks.matching.step import store_matches

Stage = Task[..., Any]
_RETRY_AFTER_S = [1.0, 15.0]


def _is_worth_retrying(task: Any, run: Any, state: State) -> bool:
    return isinstance(state.data, BaseException) and may_pass(state.data)


step = partial(task, cache_policy=NO_CACHE, persist_result=False)
_reading_step = partial(
    step, retries=len(_RETRY_AFTER_S), retry_delay_seconds=_RETRY_AFTER_S, retry_condition_fn=_is_worth_retrying
)


def say(message: str) -> None:
    """On the terminal, and in the run's log in Prefect."""
    get_run_logger().info("%s", message)
    console.print(message)


@step(task_run_name="scan")
def scan(project: Project, only: str | None = None, *, for_trailers: bool = False) -> Plan:
    return Plan(project, take_catalogue(project), only, for_trailers=for_trailers)


@_reading_step(task_run_name="pictures: {job.entry.name}")
def pictures(plan: Plan, job: Job, decoder: Decoder, on_progress: Callable[[float], None]) -> None:
    store_pictures(plan.store, job, decoder, plan.project.settings, on_progress)


@_reading_step(task_run_name="sound: {job.entry.name}")
def sound(plan: Plan, job: Job, decoder: Decoder, on_progress: Callable[[float], None]) -> None:
    store_sound(plan.store, job, decoder, on_progress)


@step(task_run_name="matches: {job.entry.name}")
def matches(plan: Plan, job: Job) -> None:
    store_matches(plan, job)


@step(task_run_name="scenes: {job.entry.name}")
def scenes(plan: Plan, job: Job) -> None:
    store_scenes(plan.store, job)


@step(task_run_name="labels: {job.entry.name}")
def labels(plan: Plan, job: Job) -> None:
    store_labels(plan.store, job)


def predict_missing(store: Store, model: StoredModel, device: str) -> None:
    if recipes := training.predictions_left(store, model):
        step(training.store_predictions, name="predict", task_run_name="predict")(store, model, recipes, device)
