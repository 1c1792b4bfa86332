from concurrent.futures import ThreadPoolExecutor

import psutil
from helpers import Site, decoders_of, free_port, wait_for, write_own_modules

from benchmarks.faults import differences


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
