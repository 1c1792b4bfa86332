"""Running a stage's task for each video: several at once, with progress, and with one's failure sparing the rest."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from typing import Any

from movielights.flows.artifacts import progress
from movielights.flows.stages import Stage, say
from movielights.storage.errors import BadFileError, MovieLightsError
from movielights.storage.wording import counted
from movielights.tasks.media.process import supervised
from movielights.tasks.plan.plan import Job, Plan
from movielights.tasks.progress import by_shares


def run_stage(stage: Stage, plan: Plan, jobs: list[Job], *more: object, readers: int | None) -> dict[str, BadFileError]:
    """The error of each video that failed, by id. A stage with `readers` decodes, and reports its progress."""
    if not jobs:
        return {}
    sizes = [job.entry.size if readers else 1 for job in jobs]
    stopping, errors = threading.Event(), {}

    def run_one(job: Job, show: Callable[[float], None]) -> None:
        def on_progress(share: float) -> None:
            if stopping.is_set():
                raise InterruptedError("the run was stopped")
            show(share)

        with supervised(plan.project.settings.decoder_timeout_s, stopping.is_set):
            state: Any = stage(plan, job, *more, *([on_progress] if readers else []), return_state=True)
        if not state.is_completed():
            errors[job.entry.video_id] = error = _as_files_fault(state.result(raise_on_failure=False))
            say(f"{job.entry.path}: {error}")
        show(1)

    heading = f"{stage.name.capitalize()}: {counted(len(jobs), 'video')}"
    say(heading)
    with progress(heading, sum(sizes)) as advance, ThreadPoolExecutor(readers or 1) as pool:
        try:
            # Each thread takes a copy of the context, from which Prefect knows the flow that a task belongs to.
            futures = [
                pool.submit(copy_context().run, run_one, job, by_shares(advance, size))
                for job, size in zip(jobs, sizes, strict=True)
            ]
            for future in as_completed(futures):
                future.result()
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
    return errors


def _as_files_fault(error: BaseException) -> BadFileError:
    """Raise an error that the next video would meet too, such as a full disk."""
    if isinstance(error, BadFileError):
        return error
    if isinstance(error, MovieLightsError | OSError) or not isinstance(error, Exception):
        raise error
    return BadFileError(f"MovieLights met a fault of its own, which the run's log in Prefect traces: {error!r}")
