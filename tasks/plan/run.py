"""Running a plan's steps: several videos at once, with progress, and with one video's failure sparing the rest."""

import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from dataclasses import dataclass, field, replace

from movielights.storage.errors import BadFileError, MovieLightsError, PassingFaultError
from movielights.storage.video_id import stamp
from movielights.storage.wording import counted
from movielights.tasks.ingest.features import Decoder, Ingest
from movielights.tasks.media.process import supervised
from movielights.tasks.plan.plan import Job, Plan, Step
from movielights.tasks.progress import OnProgress, Runner, by_shares
lazy from movielights.tasks.ingest.ingester import Ingester

OpenDecoder = Callable[[Plan], AbstractContextManager[Decoder]]


def local_decoder(plan: Plan) -> AbstractContextManager[Decoder]:
    needed = {step.decodes for step in plan.steps if plan.jobs[step.name]}
    return nullcontext(Ingester(plan.settings, sound_only="picture" not in needed))


@dataclass
class Execution:
    """`done` counts each step's videos. `errors` has those of the videos that failed, by step and `video_id`."""

    plan: Plan
    runner: Runner
    done: Counter[str] = field(default_factory=Counter)
    errors: dict[tuple[str, str], BadFileError] = field(default_factory=dict)

    def run(self, step: Step, decoder: Decoder | None = None) -> None:
        """Do a step's jobs, and revise the plan by how they ended."""
        if not (jobs := self.plan.jobs[step.name]):
            return
        sizes, stopping = [max(1, stamp(job.entry.path)[0]) if decoder else 1 for job in jobs], threading.Event()

        def run_one(job: Job, show: OnProgress) -> None:
            if decoder:
                job = replace(job, ingest=Ingest(job.store, job.entry, self.plan.settings, decoder, show))
            try:
                with supervised(self.plan.settings.decoder_timeout_s, stopping.is_set):
                    self.runner.call(step.name, job.entry.name, lambda: step.run(job))
            except Exception as error:  # noqa: BLE001
                self.errors[step.name, job.key] = fault = _as_videos_fault(error)
                self.plan.failed.add((step.name, job.key))
                self.runner.say(f"{job.entry.path}: {fault}")
            show(1)

        def advance_unless_stopped(amount: float) -> None:
            if stopping.is_set():
                raise InterruptedError("the run was stopped")
            advance(amount)

        self.runner.say(heading := f"{step.name.capitalize()}: {counted(len(jobs), 'video')}")
        with self.runner.progress(heading, sum(sizes)) as advance:
            pool = ThreadPoolExecutor(decoder.readers if decoder else 1)
            try:
                # Each thread takes a copy of the context, from which Prefect knows the flow that a task belongs to.
                futures = [
                    pool.submit(copy_context().run, run_one, job, by_shares(advance_unless_stopped, size))
                    for job, size in zip(jobs, sizes, strict=True)
                ]
                for future in as_completed(futures):
                    future.result()
            finally:
                stopping.set()
                pool.shutdown(cancel_futures=True)
        self.done += Counter(step.name for job in jobs if (step.name, job.key) not in self.errors)
        self.plan.revise()


def _as_videos_fault(error: Exception) -> BadFileError:
    """Raise an error that the next video would meet too, such as a full disk. Blame a file only for its own bytes."""
    if isinstance(error, BadFileError):
        return error
    if isinstance(error, MovieLightsError | OSError):
        raise error
    return PassingFaultError(f"it was not finished, through no fault of the file. The next run tries again: {error!r}")
