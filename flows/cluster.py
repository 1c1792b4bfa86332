"""Working on a Dask cluster.

Workers decode or train, and send their results back to the run that holds the store's lock. So a worker that dies,
or outlives its run, cannot damage the store. Workers need no route to the Prefect server.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

lazy import distributed
lazy from prefect_dask import DaskTaskRunner

from movielights.flows.runner import say
from movielights.storage.errors import MovieLightsError, PassingFaultError, UsageError
from movielights.tasks.media.process import supervised
from movielights.tasks.plan.plan import Plan
from movielights.tasks.progress import OnProgress, ignore
from movielights.tasks.settings import Settings
lazy from movielights.tasks.ingest.ingester import Ingester

_VIDEOS_PER_GPU = 4  # one decoder cannot keep a GPU busy
_LOOK_EVERY_S = 1.0
_LEAST_BYTES_PER_THREAD = 4e9  # a long film takes up to 3 GB, and Dask pauses a worker at 80% of its limit
_loading = threading.Lock()


class Cluster:
    """If any worker has the resource GPU, only such workers are used."""

    def __init__(self, client: distributed.Client, patience_s: float) -> None:
        self._client, self._patience_s = client, patience_s
        self.has_gpus = False
        if not self._workers():
            say(f"The Dask scheduler has no worker. Waiting up to {patience_s:g} s for one.")
        self._wait_for_workers()
        self.has_gpus = any(each["resources"].get("GPU") for each in self._workers())
        for worker in self._workers():
            if 0 < (limit := worker["memory_limit"] or 0) < _LEAST_BYTES_PER_THREAD * worker["nthreads"]:
                say(
                    f"Dask may pause or kill the worker {worker['name']}, whose memory limit is {limit / 1e9:.1f} GB. "
                    "Start it with `--memory-limit 0`."
                )

    def threads(self) -> int:
        return sum(each["nthreads"] for each in self._workers())

    def run(
        self, work: Callable[..., Any], *arguments: Any, gpus: float, meanwhile: Callable[[], None] = lambda: None
    ) -> Any:
        """The result of `work` on a worker. If that worker dies, Dask gives the work to another."""
        future = self._client.submit(work, *arguments, pure=False, resources={"GPU": gpus} if self.has_gpus else None)
        finished = threading.Event()
        try:
            future.add_done_callback(lambda _: finished.set())
            while not finished.wait(_LOOK_EVERY_S):
                self._wait_for_workers(meanwhile)
            return future.result()
        except distributed.KilledWorker as error:
            raise PassingFaultError("each Dask worker that took it died, perhaps for want of memory") from error
        finally:
            future.cancel()

    def _workers(self) -> list[dict[str, Any]]:
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        return [each for each in workers if each["resources"].get("GPU") or not self.has_gpus]

    def _wait_for_workers(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        deadline = time.monotonic() + self._patience_s
        meanwhile()
        while not self._workers():
            if time.monotonic() > deadline:
                kind = "GPU worker" if self.has_gpus else "worker"
                raise MovieLightsError(f"The Dask scheduler has had no {kind} for {self._patience_s:g} s.")
            time.sleep(_LOOK_EVERY_S)
            meanwhile()


@contextmanager
def connect(settings: Settings) -> Iterator[Cluster]:
    if not find_spec("prefect_dask"):
        raise UsageError('`dask_scheduler` needs the dask extra: in a clone, run `pip install ".[dask]"`.')
    with DaskTaskRunner(address=settings.dask_scheduler, client_kwargs={"set_as_default": False}) as runner:
        try:
            client = runner.client
        except (OSError, ValueError) as error:
            raise MovieLightsError(f"The Dask scheduler at {settings.dask_scheduler} does not answer.") from error
        yield Cluster(client, settings.decoder_timeout_s)


@contextmanager
def cluster_decoder(plan: Plan) -> Iterator[ClusterDecoder]:
    with connect(plan.settings) as cluster:
        yield ClusterDecoder(cluster, plan.settings)


class ClusterDecoder:
    """A `Decoder` whose videos go to the cluster's workers."""

    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self._cluster, self._settings = cluster, settings
        self.readers = settings.readers or cluster.threads()
        self.pictures, self.sound = partial(self._call, "pictures"), partial(self._call, "sound")
        self._call("pace")  # which loads the networks, or says why it cannot

    def pace(self) -> None:
        """Each worker has its own."""

    def _call(self, method: str, *arguments: Any, on_progress: OnProgress = ignore, **options: Any) -> Any:
        work = partial(_on_worker, self._settings, method, *arguments, **options)
        return self._cluster.run(work, gpus=1 / _VIDEOS_PER_GPU, meanwhile=lambda: on_progress(0))


def _on_worker(settings: Settings, method: str, *arguments: Any, **options: Any) -> Any:
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with _loading:
        ingester = _ingester(settings.model_dump_json())
    with supervised(settings.decoder_timeout_s, lambda: task.state == "cancelled"):
        return getattr(ingester, method)(*arguments, **options)


@cache
def _ingester(settings_json: str) -> Ingester:
    return Ingester(Settings.model_validate_json(settings_json))
