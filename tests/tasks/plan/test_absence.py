"""Absence deletes nothing, a repair is noticed, and only a file's own bytes mark it as bad."""

import os
import shutil

import pytest
import torch

import movielights
from benchmarks.harness import ffmpeg
from movielights.flows.relabel import relabel_movielights
from movielights.flows.update import BuildFailedError
from movielights.storage.errors import MovieLightsError
from movielights.storage.journal import read_journal
from movielights.storage.video_id import video_id
from movielights.tasks.ingest.ingester import Ingester


def unmount(folder):
    away = folder.rename(folder.parent.parent / "away")
    folder.mkdir()
    return away


@pytest.mark.parametrize("manifest", ["today's", "format 1"])
def test_an_unmounted_overlay_stops_the_run_and_has_its_own_way_out(site, cli, manifest):
    (overlay := site.folder / "mounts/overlay/A").mkdir(parents=True)
    (site.library / "A/highlights.csv").rename(overlay / "highlights.csv")
    site.update(overlay=overlay.parent)
    if manifest == "format 1":
        site.store.remember(overlay_has_files=None)
    unmount(overlay.parent)
    before = site.written()
    for run in (site.update, lambda: relabel_movielights(site.store.path)):
        with pytest.raises(MovieLightsError, match=r"is empty, so nothing was changed.*--no-overlay"):
            run()
    assert "as they were last read" in cli("evaluate", "--store", site.store.path)[1]
    assert site.written() == before

    assert cli("build", site.library, "--store", site.store.path, "--no-overlay", "--no-train")[0] == 0
    assert (site.store.keys("annotations"), site.store.manifest().overlay) == ([], None)


def test_labels_in_a_folder_that_is_not_mounted_stay_until_it_is_removed(site):
    key = video_id(site.library / "B/B.mp4")
    (reviews := site.library / "reviews").mkdir()
    (reviews / "highlights.csv").write_text(f"start,end,highlight,purpose,review_of\n0,2,yes,training,{key}")
    site.update()
    unmount(reviews)
    assert "not mounted" in site.update().failed[reviews / "highlights.csv"]
    assert site.store.has("annotations", key)
    reviews.rmdir()
    assert site.update().failed == {} and not site.store.has("annotations", key)


def test_prune_spares_what_cannot_be_read_or_is_on_a_disk_that_is_away(site, cli):
    (disk := site.library / "Disk 2").mkdir()
    (site.library / "B").rename(disk / "B")
    site.update()
    unmount(disk)
    (site.library / "C/C.mp4").unlink()
    (site.library / "C/C.mp4").symlink_to("a disk that is away")
    shutil.rmtree(site.library / "D")
    site.update()
    site.prune()
    assert site.sql("select title, count(*) from videos group by 1 order by 1") == [("A", 2), ("B", 2), ("C", 2)]
    spared = cli("prune", "--store", site.store.path)[1].split("Spared:")[1]
    assert [line.split()[-1] for line in spared.strip().splitlines()] == ["B", "C"]


def test_a_file_that_is_repaired_in_place_is_decoded_again_and_one_that_is_only_touched_is_not(site):
    film = site.library / "Film.avi"
    ffmpeg("-i", site.library / "B/B.mp4", "-t", 12, "-an", "-vf", "vflip", "-c:v", "rawvideo", film)
    whole, times = film.read_bytes(), (0, 0)
    film.write_bytes(whole[:100_000] + bytes(1_500_000) + whole[1_600_000:])
    os.utime(film, times)
    site.update()
    shots = f"select end_s, content from shots where video_id = '{(key := video_id(film))}' order by shot"
    damaged = site.sql(shots)

    film.write_bytes(whole)
    os.utime(film, times)
    assert video_id(film) == key
    repaired = movielights.predict(film, site.store.path)
    assert site.update().done["pictures"] == 1
    assert damaged != site.sql(shots) == list(zip(repaired.end_s, repaired.content, strict=True))
    film.touch()
    assert site.update().done == {}


@pytest.mark.parametrize("error", [MemoryError(), torch.OutOfMemoryError(), RuntimeError("CUDA error: launch failure")])
def test_a_fault_outside_the_file_fails_the_run_and_the_next_tries_again(site, monkeypatch, error):
    def fail(*arguments, **options):
        raise error

    ffmpeg("-i", site.library / "B/B.mp4", "-t", 1, site.library / "B/B-trailer.mp4")
    with monkeypatch.context() as patch, pytest.raises(BuildFailedError, match="no fault of the file"):
        patch.setattr(Ingester, "pictures", fail)
        relabel_movielights(site.store.path)
    assert read_journal(site.store).refused == {}
    assert relabel_movielights(site.store.path).done["pictures"] == 1


def test_a_stalled_copy_is_tried_again_once_it_is_filled_in(site):
    trailer = site.library / "B/B-trailer.avi"
    ffmpeg("-i", site.library / "B/B.mp4", "-t", 12, "-an", "-c:v", "mjpeg", "-q:v", 1, "-s", "512x288", trailer)
    whole, key = trailer.read_bytes(), video_id(trailer)
    gap = (len(whole) - 2**15) // 7  # between the blocks that `video_id` reads
    holed = bytearray(len(whole))
    for start in ((len(whole) - 2**15) * block // 7 for block in range(8)):
        holed[start : start + 2**15] = whole[start : start + 2**15]
    trailer.write_bytes(holed)
    assert gap > 2**17 and video_id(trailer) == key
    with pytest.raises(BuildFailedError):
        relabel_movielights(site.store.path)
    trailer.write_bytes(whole)
    assert relabel_movielights(site.store.path).done["pictures"] == 1


def test_label_quality_goes_with_the_annotations_that_it_judged(site):
    (site.library / "A/highlights.csv").write_text("start,end\n0,4")
    site.update()
    assert set(site.store.keys("labels")) - set(site.store.keys("predictions")) == {video_id(site.library / "A/A.mp4")}
