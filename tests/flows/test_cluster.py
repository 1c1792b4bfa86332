from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from distributed import Client
from helpers import Site, decoders_of, free_port, wait_for, write_own_modules

from benchmarks.faults import differences
from movielights.flows.cluster import Cluster
from movielights.tasks.learning.detector import train_detector, training_recipe
from movielights.tasks.settings import Settings


def test_two_workers_of_which_one_is_killed_mid_film_give_the_same_store(built, stack, tmp_path):
    """A third worker has no GPU, and so is given nothing. The others only claim to have one."""
    write_own_modules(stack.folder)  # which is where the workers run
    stack.start("dask-scheduler")
    workers = []
    for resources in ("GPU=1", "GPU=1", "none=1"):
        stack.ports["8788"] = str(free_port())
        options = ["--no-nanny", "--host", "127.0.0.1", "--resources", resources]
        workers.append(psutil.Process(stack.start("dask-worker", *options).pid))

    def kill_a_decoding_worker():
        victim = wait_for(lambda: [each for each in workers if decoders_of(each)], 0.005)[0]
        victim.kill()
        return victim

    site = Site(tmp_path)
    site.library.symlink_to(built.library)
    (overlay := tmp_path / "overlay").mkdir()
    (overlay / "movielights.toml").write_text(f"dask_scheduler = 'tcp://127.0.0.1:{stack.ports['8786']}'\nepochs = 1")
    with ThreadPoolExecutor(1) as pool:
        killed = pool.submit(kill_a_decoding_worker)
        assert site.build(overlay=overlay, audio_encoder="logmel", train=True).trained
    assert killed.result() in workers[:2]
    assert not any("libtorch" in each.path for each in workers[2].memory_maps())
    assert differences(site.store, built.store) == []


@pytest.mark.parametrize(("limit", "is_named"), [("5GB", True), ("8GB", False), (0, False)])
def test_a_worker_with_too_low_a_memory_limit_is_named(monkeypatch, limit, is_named):
    monkeypatch.setattr("movielights.flows.cluster.say", (said := []).append)
    options = {"n_workers": 1, "threads_per_worker": 2, "processes": False, "dashboard_address": "127.0.0.1:0"}
    with Client(host="127.0.0.1", protocol="tcp", memory_limit=limit, **options) as client:
        Cluster(client, 10)
    assert ["--memory-limit 0" in line for line in said] == [True] * is_named


def test_training_as_a_worker_does_it_writes_nothing(built):
    def files():
        return {file: file.stat().st_mtime_ns for file in [built.store.path, *built.store.path.rglob("*")]}

    before = files()
    train_detector(built.store, training_recipe(built.store, Settings(epochs=1)), "cpu")
    assert files() == before


def test_compose_suits_real_machines(stack):
    [gpus] = stack.services["movielights-gpu"]["deploy"]["resources"]["reservations"]["devices"]
    assert {"compute", "utility", "video"} <= set(gpus["capabilities"])
    assert "--memory-limit 0" in " ".join(stack.services["dask-worker"]["command"])
    tags = [each["image"] for each in stack.services.values() if "build" in each and "image" in each]
    assert len(tags) == len(set(tags))
