"""What all our flows share: they find a server, check their paths, and end with a plain message."""

import inspect
import logging
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, cast

from prefect import Flow, State
from prefect.exceptions import ParameterTypeError
from prefect.runtime import deployment
from prefect.settings import get_current_settings
from prefect.states import Completed, Failed

from movielights.flows import HEARTBEAT_S
from movielights.flows.server import any_server, blaming_server
from movielights.storage.errors import MovieLightsError, UsageError

#: The errors that the command line, too, shows as a message with no traceback.
EXPLAINED = (MovieLightsError, OSError)


def flow[**P, R](name: str, headline: Callable[[R], str]) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """In place of Prefect's decorator. `headline` turns the flow's result into the message of its Completed state."""

    def declare(function: Callable[P, R]) -> Flow[P, R]:
        @wraps(function)
        def run(*arguments: P.args, **options: P.kwargs) -> State:
            parameters = inspect.signature(function).bind(*arguments, **options).arguments
            try:
                with blaming_server():
                    parameters |= {key: _whole(key, path) for key, path in parameters.items() if isinstance(path, Path)}
                    result = function(**parameters)  # type: ignore[call-arg]
            except EXPLAINED as error:
                return Failed(message=str(error), data=error)
            return Completed(message=headline(result), data=result)

        # Prefect gives a caller the data of the state that a flow returns, or raises it.
        return cast(Flow[P, R], _FlowWithServer(run, name=name, persist_result=False))

    return declare


class _FlowWithServer(Flow[..., Any]):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        with any_server(), blaming_server():
            return super().__call__(*arguments, **options)


def _whole(name: str, path: Path) -> Path:
    """A deployment does not run in the folder of whoever started it. A worker's folder is deleted after the run."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111  (pathlib's raises an error for an unknown user)
    if deployment.id and not path.is_absolute():
        raise UsageError(
            f"`{name}` is {str(path)!r}, and a deployment has no working folder to look for that in. "
            "Give the whole path, starting with / or ~/."
        )
    return path


def _is_news(record: logging.LogRecord) -> bool:
    """Leave out the traceback of an error whose message, in the run's final state, says it all."""
    return not (record.exc_info and isinstance(record.exc_info[1], (*EXPLAINED, ParameterTypeError)))


for _runs in ("flow_runs", "task_runs"):
    logging.getLogger(f"prefect.{_runs}").addFilter(_is_news)

# A worker imports Prefect before this package sets its defaults. At Prefect's own rate, `serve` would take it for dead.
if "heartbeat_frequency" not in (_settings := get_current_settings().flows).model_fields_set:
    _settings.heartbeat_frequency = HEARTBEAT_S
