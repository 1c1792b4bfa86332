"""Spreading matching over the cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import faiss
from joblib import cpu_count
from threadpoolctl import ThreadpoolController


def in_parallel[Result](work: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
    """Like `map`, with an item to a core. Calls may not be nested.

    The matrices here are small. Left to share each one out, BLAS's threads mostly wait for each other,
    and on a busy machine take ten times as long.
    """
    controller, pool = _threads()
    with controller.limit(limits=1, user_api="blas"):
        return list(pool.map(work, *arguments))


@cache
def _threads() -> tuple[ThreadpoolController, ThreadPoolExecutor]:
    return ThreadpoolController(), ThreadPoolExecutor(cpu_count(), "matching", faiss.omp_set_num_threads, (1,))
