"""Kills, a full disk, hung decoders and rival runs. `python -m benchmarks.faults` has twenty kills."""

import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from helpers import Site, decoders_of, wait_for
from prefect.settings import PREFECT_API_URL

from benchmarks.faults import broken_joins, differences, kill_at_random
from benchmarks.harness import ffmpeg
from movielights.flows.relabel import relabel_movielights
from movielights.flows.update import BuildFailedError
from movielights.storage.location import Location
from movielights.storage.store import Store
from movielights.tasks.ingest import features
from movielights.tasks.ingest.shots import ShotCutter
from movielights.tasks.plan import steps


@pytest.fixture
def small(built, tmp_path, monkeypatch):
    """One film and its trailer, pruned from the built site, and a server for other processes to use."""
    site = Site(shutil.copytree(built.folder, tmp_path / "site"))
    for title in "BCD":
        shutil.rmtree(site.library / title)
    site.build(moved=True)
    site.prune()
    monkeypatch.setenv("PREFECT_API_URL", PREFECT_API_URL.value())
    return site


def merge_shots(monkeypatch):
    """From now on, all the shots after a video's first seconds are taken for one."""
    feed = ShotCutter.feed
    monkeypatch.setattr(
        ShotCutter, "feed", lambda self, times, cuts, previews: feed(self, times, cuts & (times < 4), previews)
    )


def test_a_build_that_is_redoing_shots_survives_sigkill(small, monkeypatch):
    undisturbed = Store(shutil.copytree(small.store.path, small.folder / "before"))
    merge_shots(monkeypatch)
    small.update(yes=True, shot_threshold=0.6)
    assert {"shots", "matches", "labels"} <= set(differences(small.store, undisturbed))
    outcomes = list(kill_at_random(small.library, small.store, undisturbed, 2))
    assert outcomes == ["killed: sound", "killed: sound", "finished: sound"]


def test_every_join_is_true_after_every_change_to_a_file(small, monkeypatch):
    found, shots = [], small.sql("select count(*) from labels")
    merge_shots(monkeypatch)
    for name in ("write_bytes", "remove"):
        change = getattr(Location, name)

        def checked(file, *arguments, change=change):
            is_change = file.exists() or arguments
            change(file, *arguments)
            found.extend([broken_joins(small.store)] if is_change else [])

        monkeypatch.setattr(Location, name, checked)
    small.set("shot_threshold = 0.6")
    small.build(yes=True, readers=1)
    assert small.sql("select count(*) from labels") != shots
    assert len(found) > 25
    assert not any(found)


def test_the_check_of_joins_sees_a_stale_file(small):
    small.store.file("shots", small.store.keys("labels")[0]).remove()
    assert {"labels to shots", "matches to movies", "scenes to shots"} <= set(broken_joins(small.store))


def test_a_full_disk_stops_the_run_and_the_next_goes_on(small):
    """The store is on a file system of 150 kB, in a mount namespace of the test's own."""
    if subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode:
        pytest.skip("there are no mount namespaces here, to make a small disk in")
    (disk := small.folder / "disk").mkdir()
    build = f"{sys.executable} -m movielights build library --store disk --audio-encoder logmel --no-train"
    script = f"mount -t tmpfs -o size=150k none disk; {build}; echo status $?; cp -r disk full"
    run = subprocess.run(["unshare", "-rm", "sh", "-c", script], cwd=disk.parent, capture_output=True, text=True)
    assert "status 1" in run.stdout
    assert "No space left on device" in run.stderr
    assert "Traceback" not in run.stderr

    undisturbed, small.store = small.store, Store(small.folder / "full")
    assert small.store.keys("videos")
    assert broken_joins(small.store) == []
    small.build()
    assert differences(small.store, undisturbed) == []


def test_a_hung_decoder_is_stopped_and_tried_again(small):
    ffmpeg("-i", small.library / "A/A.mp4", "-t", 12, small.library / "A/A-trailer.mp4")
    small.set("decoder_timeout_s = 1")

    def freeze_a_decoder():
        decoder = wait_for(lambda: decoders_of(psutil.Process()), 0.002)[0]
        decoder.send_signal(signal.SIGSTOP)
        return decoder

    with ThreadPoolExecutor(1) as pool:
        frozen = pool.submit(freeze_a_decoder)
        assert small.build().done["pictures"] == 1
    assert not frozen.result().is_running()


def test_a_bad_file_is_tried_once_and_fails_only_one_run_of_a_schedule(small, monkeypatch):
    (small.library / "A/A-trailer.mp4").write_text("not a video")
    probed, probe = [], features.probe
    monkeypatch.setattr(features, "probe", lambda path: probed.append(path) or probe(path))
    with pytest.raises(BuildFailedError, match="not a video"):
        relabel_movielights(small.store.path)
    assert relabel_movielights(small.store.path).failed == {}
    assert len(probed) == 1
    assert list(small.status().failed) == [str(small.library / "A/A-trailer.mp4")]


def test_a_fault_of_our_own_in_one_video_spares_the_others(site, monkeypatch):
    site.remove("scenes")
    store_scenes = steps.store_scenes
    [(bad,)] = site.sql("select video_id from videos where title = 'B' and kind = 'movie'")
    monkeypatch.setattr(
        steps, "store_scenes", lambda store, key, recipe: store_scenes(store, key, recipe) if key != bad else 1 / 0
    )
    with pytest.raises(BuildFailedError, match=r"B\.mp4: .*ZeroDivisionError"):
        site.build()
    assert site.positives().keys() == set("ACD")


def test_two_runs_at_once_do_the_work_once(small):
    undisturbed = Store(shutil.copytree(small.store.path, small.folder / "before"))
    small.remove("matches")
    start = threading.Barrier(2)

    def run(flow):
        start.wait()
        return flow().done

    with ThreadPoolExecutor(2) as pool:
        done = list(pool.map(run, [small.build, lambda: relabel_movielights(small.store.path)]))
    assert sorted(done, key=len) == [{}, {"matches": 1, "labels": 1}]
    assert differences(small.store, undisturbed) == []
