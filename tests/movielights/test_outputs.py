import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import opentimelineio as otio
import pytest

import movielights
from movielights.storage.errors import UsageError
from movielights.storage.timecode import Clock

TITLES = ['=1+1 "A" <b>&amp;', "千と千尋\n002  AX V C", "+x", "* LOC: -y"]


@pytest.fixture(scope="module")
def prediction(built):
    return movielights.predict(built.library / "A/A.mp4", built.store.path, count=2, min_clip_s=2, max_clip_s=4)


def two_hours(prediction, rate, start_timecode, frames):
    """The prediction as if of a master, with moments between those frames, timed to the millisecond."""
    times_s = np.round(np.array(frames) / float(rate), 3)
    moments = [movielights.Moment(rank, *span, 0, 0, 0.5) for rank, span in enumerate(times_s.tolist(), start=1)]
    return replace(prediction, clock=Clock(rate, start_timecode), moments=moments, edges_s=np.array([0, 7300]))


def ranges(timeline):
    return [
        [(round(clip.source_range.start_time.value), round(clip.source_range.duration.value)) for clip in track]
        for track in timeline.tracks
    ]


@pytest.mark.parametrize(
    ("rate", "start", "first", "last_in"),
    [
        ("24000/1001", "01:00:00:00", 86400, "02:59:56:00"),
        ("30000/1001", "01:00:00;00", 107892, "02:36:02;18"),
        ("30000/1001", "01:00:00:00", 108000, "02:35:56:24"),
        ("25", None, 0, "01:55:08:04"),
    ],
)
def test_timelines_read_back_to_the_same_frames_after_two_hours(prediction, tmp_path, rate, start, first, last_in):
    master = two_hours(prediction, Fraction(rate), start, [(172704, 172801), (1, 1800)])
    for ending in ("otio", "edl", "csv"):
        movielights.write(master, tmp_path / f"cut.{ending}")
    expected = [(first + 1, 1799), (first + 172704, 97)]
    assert ranges(otio.adapters.read_from_file(str(tmp_path / "cut.otio"))) == [expected] * 2
    assert ranges(otio.adapters.read_from_file(str(tmp_path / "cut.edl"), rate=float(Fraction(rate)))) == [expected] * 3
    edl = (tmp_path / "cut.edl").read_text()
    assert last_in in edl and last_in in (tmp_path / "cut.csv").read_text()
    assert ("FCM: DROP FRAME" in edl) == (";" in last_in)


def test_an_edl_takes_a_rate_that_timecode_has_and_only_one(prediction, tmp_path):
    slow = two_hours(prediction, Fraction(15), None, [(15, 31)])
    movielights.write(slow, tmp_path / "cut.edl")
    assert "00:00:01:00 00:00:02:02" in (before := (tmp_path / "cut.edl").read_text())
    with pytest.raises(movielights.MovieLightsError, match="one kind of timecode"):
        movielights.write([slow, two_hours(prediction, Fraction(25), None, [(0, 9)])], tmp_path / "cut.edl")
    assert [file.read_text() for file in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("title", TITLES)
def test_titles_stay_text(prediction, tmp_path, title):
    named = replace(prediction, title=title, path=tmp_path / f"{title}.mp4")
    for ending in ("csv", "edl", "json"):
        movielights.write(named, tmp_path / f"cut.{ending}")
    with (tmp_path / "cut.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["title"] for row in csv.DictReader(file)] == ["'" * (title[0] in "=+") + title] * 2
    assert json.loads((tmp_path / "cut.json").read_text())[0]["title"] == title
    timeline = otio.adapters.read_from_file(str(tmp_path / "cut.edl"), rate=float(prediction.clock.rate))
    assert timeline.name == "Highlights of " + title.replace("\n", " ")
    assert [clip.media_reference.target_url for clip in timeline.tracks[0]] == [named.path.as_uri()] * 2


def frames_in(path):
    with av.open(path) as file:
        return file.streams.video[0].frames


def test_clips_and_a_reel_match_the_manifest_and_replace_only_their_own(built, cli, tmp_path):
    films, clips = [built.library / "A/A.mp4", built.library / "B/B.mp4"], tmp_path / "clips"
    options = ("--store", built.store.path, "--min-clip", 1, "--max-clip", 2)
    assert cli("predict", *films, "--out", clips, "--count", 2, *options)[0] == 0
    manifest = json.loads((clips / "manifest.json").read_text())
    assert [row["file"] for row in manifest] == ["A-01.mp4", "A-02.mp4", "B-01.mp4", "B-02.mp4"]
    frames = [row["end_frame"] - row["start_frame"] for row in manifest]
    assert [frames_in(clips / row["file"]) for row in manifest] == frames

    (clips / "C-01.mp4").write_text("mine")
    assert cli("predict", films[0], "--out", clips, "--count", 1, *options)[0] == 0
    assert sorted(file.name for file in clips.glob("*.mp4")) == ["A-01.mp4", "B-01.mp4", "B-02.mp4", "C-01.mp4"]
    assert json.loads((clips / "manifest.json").read_text())[:2] == manifest[2:]
    assert cli("predict", built.library / "C/C.mp4", "--out", clips, "--count", 1, *options)[0] == 2
    assert (clips / "C-01.mp4").read_text() == "mine"

    shutil.copy(clips / "A-01.mp4", reel := tmp_path / "reel.mp4")
    assert cli("predict", *films, "--out", reel, "--count", 2, *options)[0] == 0
    assert frames_in(reel) == sum(frames)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("[!.]*")}


def listed(folder):
    return [row["file"] for row in json.loads((folder / "manifest.json").read_text())]


@pytest.fixture(scope="module")
def two_clips(prediction, tmp_path_factory):
    movielights.write(prediction, folder := tmp_path_factory.mktemp("clips"))
    return folder


@pytest.fixture
def clips(two_clips, tmp_path):
    return shutil.copytree(two_clips, tmp_path / "clips")


@pytest.fixture(scope="module")
def other(built):
    return movielights.predict(built.library / "B/B.mp4", built.store.path, count=1, min_clip_s=1, max_clip_s=4)


def test_an_edited_clip_is_neither_replaced_nor_removed(prediction, clips, capsys):
    (clips / "A-02.mp4").write_text("graded")
    before = contents(clips)
    with pytest.raises(UsageError, match=r"A-02\.mp4 has been changed.*name another folder"):
        movielights.write(prediction, clips)
    assert contents(clips) == before

    movielights.write(replace(prediction, moments=prediction.moments[:1]), clips)
    assert ((clips / "A-02.mp4").read_text(), listed(clips)) == ("graded", ["A-01.mp4", "A-02.mp4"])
    assert "A-02.mp4 has been changed" in capsys.readouterr().err


def test_an_edited_manifest_is_not_replaced(other, clips):
    (clips / "manifest.json").write_text(text := (clips / "manifest.json").read_text().replace("{", '{"note": 1,'))
    with pytest.raises(UsageError, match=r"manifest\.json has been changed"):
        movielights.write(other, clips)
    assert (clips / "manifest.json").read_text() == text


def test_another_film_of_the_same_title_gets_other_names(other, clips):
    before = contents(clips)
    for _ in range(2):
        movielights.write(replace(other, title="a"), clips)
        assert listed(clips) == ["A-01.mp4", "A-02.mp4", f"a-{other.video_id[:8]}-01.mp4"]
    assert contents(clips).keys() == {*listed(clips), "manifest.json"}
    assert contents(clips)["A-01.mp4"] == before["A-01.mp4"]


def test_clips_that_are_recorded_only_by_name_are_all_kept(prediction, other, clips):
    (clips / "A-01.mp4").write_text("graded")
    (clips / ".movielights-clips.json").write_text(json.dumps(sorted(contents(clips))))
    movielights.write(other, clips)
    assert listed(clips) == ["A-01.mp4", "A-02.mp4", "B-01.mp4"]
    with pytest.raises(UsageError, match="may have been changed"):
        movielights.write(prediction, clips)
    assert ((clips / "A-01.mp4").read_text(), len(contents(clips))) == ("graded", 4)


def test_a_url_is_refused_and_makes_no_folder(built, prediction, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in (["predict", "absent.mp4"], ["report"], ["export"]):
        status, output = cli(*command, "--out", "s3://x/y.csv", "--store", built.store.path)
        assert (status, "s3://x/y.csv is a URL" in output) == (2, True), output
    with pytest.raises(UsageError, match="is a URL"):
        movielights.write(prediction, "gs://x/clips/")
    assert not list(tmp_path.iterdir())


def test_a_wrong_place_is_refused_and_loses_nothing(built, cli, tmp_path):
    film = shutil.copy(built.library / "A/A.mp4", tmp_path / "film.mp4")
    other = shutil.copy(built.library / "B/B.mp4", tmp_path / "other.mp4")
    (tmp_path / "link").symlink_to(built.library)
    causes = {
        film: "one of the videos",
        other: "not a reel",
        tmp_path / "link/A/reel.mp4": "in the library",
        built.store.path / "store.json": "in the store",
        tmp_path / "reel.mkv": "must end in .json",
        film / "cut.json": "is a file",
    }
    for out, cause in causes.items():
        status, output = cli("predict", film, "--out", out, "--store", built.store.path)
        assert (status, cause in output) == (2, True), output
    assert other.read_bytes() == (built.library / "B/B.mp4").read_bytes()


def test_a_timeline_without_the_extra_is_refused_before_any_video_is_read(built, cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "otio_cmx3600_adapter", None)
    status, output = cli("predict", tmp_path / "absent.mp4", "--out", tmp_path / "x.edl", "--store", built.store.path)
    assert (status, '".[timelines]"' in output, "absent" in output) == (2, True, False)


def test_no_moment_gives_no_reel_and_says_why(built, cli, tmp_path):
    status, output = cli(
        "predict", "--all", "--min-clip", 600, "--out", tmp_path / "reel.mp4", "--store", built.store.path
    )
    assert (status, output.count("Try --min-clip"), list(tmp_path.iterdir())) == (1, 4, [])


def test_the_whole_store_is_predicted_without_torch_or_prefect(built, tmp_path):
    script = "import sys, atexit, movielights.cli as c; atexit.register(lambda: print(*sys.modules)); c.main()"
    arguments = ["predict", "--all", "--length", "8", "--out", tmp_path / "all.json", "--store", built.store.path]
    assert not {"torch", "prefect"} & {
        *subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).split()
    }
    videos = json.loads((tmp_path / "all.json").read_text())
    assert [video["title"] for video in videos] == list("ABCD")
    assert all(4 <= sum(moment["duration_s"] for moment in video["moments"]) <= 8 for video in videos)
