"""A thread pool that runs matching on all cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from joblib import cpu_count
from threadpoolctl import ThreadpoolController


def in_parallel[Result](work: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
    """Like `map`, with one thread per core. Calls must not be nested.

    BLAS is limited to one thread. The matrices are small, so its threads would mostly wait for each other,
    which takes ten times as long on a busy machine.
    """
    controller, pool = _threads()
    with controller.limit(limits=1, user_api="blas"):
        return list(pool.map(work, *arguments))


@cache
def _threads() -> tuple[ThreadpoolController, ThreadPoolExecutor]:
    return ThreadpoolController(), ThreadPoolExecutor(cpu_count(), "matching")
