import shutil
import threading
import time

import pytest
from helpers import Site

from benchmarks.harness import ffmpeg
from movielights.flows.evaluate import evaluate_clc
from movielights.flows.update import BuildFailedError
from movielights.storage.errors import MovieLightsError, UsageError


def test_the_tables_agree_with_each_other(built):
    for table in ("visual_features", "audio_features", "thumbnails"):
        assert built.sql(f"select video_id, shot from {table} order by all") == built.sql(
            "select video_id, shot from shots order by all"
        )
    for table in ("shots", "scenes"):
        following = "lead(start_s, 1, duration_s) over (partition by video_id order by start_s)"
        assert built.sql(f"select * from {table} join videos using (video_id) qualify end_s != {following}") == []
    assert (
        built.sql("select * from labels qualify label != max(in_trailer::int) over (partition by video_id, scene)")
        == []
    )
    assert built.positives().keys() == set("ABCD")


def test_cards_and_footage_from_elsewhere_are_rejected_with_their_reason(built):
    reasons = dict(built.sql("select rejected_because, count(*) from matches group by 1"))
    assert reasons == {None: 10, "title card, logo or credits": 8, "not in this film": 4}


def test_a_second_build_runs_no_step_and_writes_nothing(site):
    before = site.written()
    report = site.build(train=True)
    assert (report.done, report.trained, site.written()) == ({}, False, before)


def test_a_rename_costs_no_decoding_and_keeps_the_split(site):
    splits = site.sql("select * from splits order by all")
    (site.library / "B/B.mp4").rename(site.library / "B/other.mp4")
    (site.library / "B").rename(site.library / "Renamed")
    assert site.build().done == {}
    assert site.positives().keys() == {"A", "Renamed", "C", "D"}
    assert site.sql("select * from splits order by all") == splits


def test_labels_follow_a_trailer_that_leaves_and_returns(site):
    before, trailer = site.positives(), site.library / "B/trailers/trailer.mp4"
    away = trailer.rename(site.folder / "away.mp4")
    assert site.build().done == {"labels": 1}
    assert "B" not in site.positives()
    away.rename(trailer)
    assert site.build().done == {"matches": 1, "labels": 1}
    assert site.positives() == before


def test_a_new_trailer_adds_up_and_decodes_no_film(site):
    before = site.positives()["C"]
    ffmpeg("-i", site.library / "C/C.mp4", "-vf", "hflip", "-t", 14, site.library / "C/C-trailer.mp4")
    assert site.build().done == {"pictures": 1, "sound": 1, "matches": 1, "labels": 1}
    assert site.positives()["C"] > before


def test_a_trailer_in_the_wrong_folder_gives_no_labels_until_it_is_assigned(site, cli):
    before = site.positives()
    (site.library / "B/trailers/trailer.mp4").rename(site.library / "C/trailers/stray.mp4")
    site.build()
    assert site.positives() == {title: count for title, count in before.items() if title != "B"}
    assert "stray.mp4: it gives no labels" in cli("status", "--store", site.store.path)[1]
    site.set("[assign]\n'stray.mp4' = 'B'")
    site.build()
    assert site.positives() == before


def test_an_inbox_trailer_waits_for_its_film(site):
    before = site.positives()
    (site.library / "inbox").mkdir()
    (site.library / "B/trailers/trailer.mp4").rename(site.library / "inbox/loose.mp4")
    away = (site.library / "B").rename(site.folder / "B")
    site.build()
    assert site.sql(
        "select distinct rejected_because from matches where movie_id is null and score is null order by 1"
    ) == [
        ("no film in the library has it",),
        ("title card, logo or credits",),
    ]
    assert site.build().done == {}
    away.rename(site.library / "B")
    site.build()
    assert site.positives() == before
    assert site.sql("select title from videos where path like '%loose.mp4'") == [("B",)]
    assert site.build().done == {}


def test_a_veto_can_leave_a_trailer_with_too_few_shots_to_count(site):
    query = "from matches join videos on trailer_id = video_id where title = 'C' and score > 0.5"
    [(first_s,), _] = site.sql(f"select trailer_start_s {query}")
    site.set(f"[[veto]]\ntrailer = 'C/trailers/*'\nat_s = {first_s + 0.1}")
    site.build()
    assert "C" not in site.positives()
    assert {row[0] for row in site.sql(f"select rejected_because {query}")} == {
        "vetoed in the settings",
        "the trailer matches fewer than two shots of this film",
    }


def test_a_missing_or_excluded_film_keeps_its_features(site):
    shots = site.sql("select count(*) from visual_features")
    shutil.rmtree(site.library / "B")
    site.set("exclude = ['c']")
    site.build()
    assert site.sql("select distinct title from videos where not in_library order by 1") == [("B",), ("C",)]
    assert site.sql("select count(*) from visual_features") == shots


def test_an_empty_library_changes_nothing(site):
    before = site.written()
    shutil.rmtree(site.library)
    site.library.mkdir()
    with pytest.raises(MovieLightsError, match="mounted"):
        site.build()
    assert site.written() == before


def test_decoding_again_needs_consent(site):
    site.set("shot_threshold = 0.49999")
    before, positives = site.written(), site.positives()
    with pytest.raises(UsageError, match="4 for picture, because `shot_threshold` changed"):
        site.build()
    assert site.written() == before
    assert site.build(yes=True, only="B").done == {
        "pictures": 2,
        "sound": 2,
        "sketches": 1,
        "matches": 1,
        "scenes": 1,
        "labels": 1,
    }
    assert site.positives() == positives


def test_another_library_is_refused(site, tmp_path):
    other = Site(tmp_path)
    other.library.mkdir()
    other.store = site.store
    with pytest.raises(UsageError, match="--moved"):
        other.build()


def test_bad_files_are_named_and_the_rest_goes_on(site):
    splits = site.sql("select * from splits order by all")
    (site.library / "Broken.mkv").write_text("not a video")
    (site.library / "B/highlights.csv").write_text("start,end\n5,1\n")
    ffmpeg("-i", site.library / "A/A.mp4", "-t", 2, "-an", site.library / "Silent.mp4")
    with pytest.raises(BuildFailedError) as failure:
        site.build(train=True)
    report = failure.value.report
    assert {path.name: cause[:20] for path, cause in report.failed.items()} == {
        "Broken.mkv": "the file is not a vi",
        "highlights.csv": "line 2: it ends at 1",
    }
    assert site.sql(
        "select distinct has_audio, embedding from videos join audio_features using (video_id) where title = 'Silent'"
    ) == [(False, None)]
    assert report.evaluation.people.films == 1
    assert site.sql("select * from splits order by all") == splits


def test_a_file_that_is_growing_waits(site):
    path, copying = site.library / "Growing.mkv", threading.Event()

    def copy():
        while not copying.is_set():
            with path.open("ab") as file:
                file.write(b"more")
            time.sleep(0.05)

    threading.Thread(target=copy).start()
    try:
        assert site.build().done == {}
    finally:
        copying.set()


def test_a_film_that_the_model_has_seen_is_never_scored(site):
    [(title,), *_] = site.sql("select title from splits join videos using (film_id) where role = 'train'")
    shutil.copy(site.library / "A/highlights.csv", site.library / title)
    site.build()
    evaluation = evaluate_clc(site.store.path)
    assert "trained or selected on it" in evaluation.left_out[title]
    assert [film.title for film in evaluation.people.per_film] == ["A"]
    assert site.build(train=True).evaluation.people.films == 2


def test_two_labelled_films_train_but_give_no_score(built, tmp_path):
    site = Site(tmp_path)
    for title in "BC":
        shutil.copytree(built.library / title, site.library / title)
    report = site.build(train=True, audio_encoder="logmel")
    assert report.trained
    assert "three labelled films" in report.evaluation.no_score_because
