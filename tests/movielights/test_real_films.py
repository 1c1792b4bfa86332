"""Big Buck Bunny and Tears of Steel, with their official trailers (Blender Foundation, CC BY 3.0)."""

import csv
import os
import shutil

import pytest
from helpers import Site

import movielights
from benchmarks.harness import ffmpeg
from benchmarks.scenes import score_store
from movielights.tasks.media.probe import probe

BUNNY = "Big Buck Bunny (2008)"
MATCHES = "from matches join videos on trailer_id = video_id where rejected_because is null"


@pytest.fixture(scope="module")
def real(test_data, tmp_path_factory, prefect_server):
    site = Site(tmp_path_factory.mktemp("real"))
    shutil.copytree(test_data / "films", site.library, copy_function=os.symlink)
    for folder in [site.library, *site.library.glob("**/")]:
        folder.chmod(0o755)
    assert site.build(audio_encoder="logmel", train=True).trained
    return site


def test_wide_borders_hide_no_cut(test_data, ingester, tmp_path):
    film, ends_s = test_data / "films/Tears of Steel (2012)/Tears of Steel (2012).webm", []
    for name, borders in {"plain.mp4": "null", "boxed.mp4": "pad=640:480:-1:-1"}.items():
        ffmpeg("-i", film, "-an", "-vf", f"scale=480:-2,{borders}", "-preset", "ultrafast", "-crf", 16, tmp_path / name)
        ends_s.append([shot.end_s for shot in ingester.pictures(probe(tmp_path / name)).shots])
    assert ends_s[1] == pytest.approx(ends_s[0], abs=0.05)


def test_big_buck_bunny_has_its_shots_and_scenes(real, test_data):
    [(shots,)] = real.sql(
        f"select count(*) from shots join videos using (video_id) where title = '{BUNNY}' and kind = 'movie'"
    )
    assert 133 <= shots <= 140  # stock TransNetV2 finds 133, and misses some dissolves
    assert score_store(real.store.path, test_data / "data/scenes") >= 0.6


def test_the_official_trailers_match_where_they_should_and_nowhere_else(real, test_data):
    accepted = real.sql(f"select title, trailer_start_s, trailer_end_s, (movie_start_s + movie_end_s) / 2 {MATCHES}")
    with (test_data / "data/trailer-matches.csv").open() as file:
        for row in csv.DictReader(file):
            middle_s = (float(row["trailer_start_s"]) + float(row["trailer_end_s"])) / 2
            found = [
                at_s for title, start_s, end_s, at_s in accepted if title == row["film"] and start_s <= middle_s < end_s
            ]
            assert len(found) == bool(row["movie_shot_start_s"]), row
            slack_s = 15 if "recurs" in row["note"] else 0
            for at_s in found:
                assert float(row["movie_shot_start_s"]) - slack_s <= at_s <= float(row["movie_shot_end_s"]) + slack_s, (
                    row
                )


def test_in_the_inbox_each_finds_its_film_and_a_stranger_none(real, test_data, tmp_path):
    site = Site(shutil.copytree(real.folder, tmp_path / "site", symlinks=True))
    (site.library / "inbox").mkdir()
    for trailer in list(site.library.glob("*/trailers/*")):
        trailer.rename(site.library / "inbox" / trailer.name)
    shutil.copy(test_data / "data/sintel-trailer.mp4", site.library / "inbox")
    shutil.rmtree(site.store.path / "matches")
    site.build(moved=True)
    assert site.positives() == real.positives()
    found = site.sql(f"select distinct parse_filename(path), title {MATCHES} order by 1")
    assert found == [("official.webm", BUNNY), ("teaser.mp4", "Tears of Steel (2012)")]


def test_big_buck_bunnys_opening_titles_are_marked_and_reach_no_moment(real):
    titled = real.sql(
        "select start_s, end_s from shots join videos using (video_id) "
        f"where title = '{BUNNY}' and kind = 'movie' and content != 'footage' and end_s < 480"
    )
    moments = movielights.predict(
        real.library / BUNNY / f"{BUNNY}.mp4", real.store.path, count=200, skip_ending=0
    ).moments
    for title_s in (22, 27):  # "presents", and the main title
        assert any(start_s <= title_s < end_s for start_s, end_s in titled)
        assert not any(moment.start_s <= title_s < moment.end_s for moment in moments)
    assert len(titled) <= 4
