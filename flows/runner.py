"""Running the steps as Prefect tasks. The store is the only cache, so Prefect's is off."""

from collections.abc import Callable
from functools import cache
from typing import Any

from prefect import State, Task, get_run_logger, task
from prefect.cache_policies import NO_CACHE

from movielights.flows.artifacts import progress
from movielights.storage.errors import may_pass
from movielights.tasks.progress import Runner, console

_RETRY_AFTER_S = [1.0, 15.0]  # at once for a killed decoder, and then long enough for a network disk to come back


def say(message: str) -> None:
    """On the terminal, and in the run's log in Prefect."""
    get_run_logger().info("%s", message)
    console.print(message)


def _is_worth_retrying(task: Any, run: Any, state: State) -> bool:
    return isinstance(state.data, BaseException) and may_pass(state.data)


@cache
def _task(step: str) -> Task[..., Any]:
    def run(label: str, work: Callable[[], Any]) -> Any:
        return work()

    return task(
        name=step,
        task_run_name="{label}",
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(_RETRY_AFTER_S),
        retry_delay_seconds=_RETRY_AFTER_S,
        retry_condition_fn=_is_worth_retrying,
    )(run)


PREFECT = Runner(say, progress, lambda step, video, work: _task(step)(f"{step}: {video}" if video else step, work))
