"""The pictures of a trailer's matches."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

from benchmarks.harness import ffmpeg
from movielights.report import write_report
from movielights.report.film import FilmPages
from movielights.report.stills import Stills


def move(store, key, path):
    with store.writing():
        store.write_rows("videos", key, [store.read("videos", key).to_pylist()[0] | {"path": str(path)}], {})


def pairs(store, key, earlier=None):
    """The film's page, its accepted matches, and their pictures by name."""
    film = FilmPages(store).of_stored(key)
    jpegs = Stills(store, earlier).add_to(film)
    matches = [match for match in film["trailers"][0]["matches"] if not match["rejected_because"]]
    assert matches
    return film, matches, jpegs


def likeness(*jpegs):
    pixels = [np.asarray(Image.open(io.BytesIO(jpeg)).convert("RGB").resize((80, 45))).ravel() for jpeg in jpegs]
    return np.corrcoef(pixels)[0, 1]


@pytest.mark.parametrize(
    "recoding",
    [
        ["-c", "copy", "film.mp4"],
        ["-c", "copy", "-output_ts_offset", 7, "film.mkv"],
        ["-c:v", "mpeg2video", "-q:v", 2, "-g", 120, "film.ts"],
        ["-c:v", "mpeg4", "-q:v", 2, "-bf", 2, "film.avi"],
    ],
    ids=lambda recoding: recoding[-1],
)
def test_a_pair_shows_one_instant_in_both_videos(built, store, keys, tmp_path, recoding):
    ffmpeg("-i", built.library / "B/B.mp4", "-an", *recoding[:-1], video := tmp_path / recoding[-1])
    move(store, keys["B"], video)
    _, matches, jpegs = pairs(store, keys["B"])
    for match in matches:
        stills = match["trailer_still"], match["movie_still"]
        assert all(still["is_exact"] for still in stills)
        assert likeness(*(jpegs[still["name"]] for still in stills)) > 0.97


@pytest.mark.parametrize("instead", ["nothing.mp4", "A/A.mp4", "A/highlights.csv"])
def test_without_the_film_only_a_thumbnail_of_the_matched_stretch_stands_in(built, store, keys, instead):
    move(store, keys["B"], built.library / instead)
    _, matches, jpegs = pairs(store, keys["B"])
    thumbnails = store.read("thumbnails", keys["B"])["jpeg"].to_pylist()
    taken_s = store.read("visual_features", keys["B"])["frame_s"].to_pylist()
    for match in matches:
        within = [jpeg for jpeg, at_s in zip(thumbnails, taken_s, strict=True) if is_within(at_s, match)]
        still = match["movie_still"]
        assert (still and (jpegs[still["name"]], still["is_exact"])) == ((within[0], False) if within else None)


def is_within(time_s, match):
    return match["movie_start_s"] <= time_s < match["movie_end_s"]


def test_seeking_stops_when_its_time_is_spent_and_earlier_stills_need_none(store, keys, report, monkeypatch):
    monkeypatch.setattr("movielights.report.stills.SEEKING_S", 0)
    film, matches, _ = pairs(store, keys["B"])
    assert film["ran_out_of_time"]
    assert not any(match["movie_still"] and match["movie_still"]["is_exact"] for match in matches)
    assert all(match["movie_still"]["is_exact"] for match in pairs(store, keys["B"], report / "films")[1])


def test_the_page_says_which_frames_are_missing_and_why(store, keys, page, out, tmp_path):
    move(store, keys["B"], tmp_path / "gone.mp4")
    shutil.rmtree(out / "films/stills")
    write_report(store, out, only="B")
    page.open(out / f"films/{keys['B']}.html")
    assert "out of reach" in page.text("#trailers p")
    loose = sum("Not the same instant" in caption for caption in page.texts(".pairs figcaption"))
    assert loose + len(page.all(".pairs .missing")) == len(page.all(".pairs figure")) > 0
