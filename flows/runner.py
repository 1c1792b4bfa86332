"""Running the steps as Prefect tasks. The store is the only cache, so Prefect's is off."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from prefect import State, Task, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Cancelled

from movielights.flows.artifacts import progress
from movielights.flows.declare import EXPLAINED
from movielights.flows.server import blaming_server
from movielights.storage.errors import may_pass
from movielights.tasks.progress import Runner, console

_RETRY_AFTER_S = [1.0, 15.0]  # at once for a killed decoder, and then long enough for a network disk to come back


def say(message: str) -> None:
    """On the terminal, and in the run's log in Prefect."""
    get_run_logger().info("%s", message)
    console.print(message)


def log(lines: Iterable[str]) -> None:
    """Only in the run's log, as one entry."""
    get_run_logger().info("%s", "\n".join(lines).strip())


def _is_worth_retrying(task: Any, run: Any, state: State) -> bool:
    return isinstance(state.data, BaseException) and may_pass(state.data)


@cache
def _task(step: str) -> Task[..., Any]:
    def run(label: str, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except InterruptedError as error:  # the run was stopped, and nothing is wrong with this video
            return Cancelled(message="The run was stopped.", data=error)
        except EXPLAINED:
            raise
        except Exception:
            get_run_logger().exception("MovieLights met a fault of its own.")  # Prefect logs none unless it retries
            raise

    return task(
        name=step,
        task_run_name="{label}",
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(_RETRY_AFTER_S),
        retry_delay_seconds=_RETRY_AFTER_S,
        retry_condition_fn=_is_worth_retrying,
    )(run)


def _call(step: str, video: str | None, work: Callable[[], Any]) -> Any:
    with blaming_server():
        result = _task(step)(f"{step}: {video}" if video else step, work)
    return result.result() if isinstance(result, State) else result  # which raises the error of a cancelled task


PREFECT = Runner(say, progress, _call)
