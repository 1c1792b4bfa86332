import json
import shutil

import pytest

from benchmarks.harness import ffmpeg
from movielights.flows.update import BuildFailedError
from movielights.storage.models import model_in_use
from movielights.tasks.labelling.annotations import take_in_annotations
from movielights.tasks.labelling.people import people_labels
from movielights.tasks.learning.promotion import compare


def film_with(site, role):
    query = "select title, video_id from videos join splits using (film_id) where kind = 'movie' and role = '{}'"
    return min(site.sql(query.format(role)))


def review(path, key, purpose, *rows):
    lines = [f"{row},{purpose},{key}" for row in rows or ["0,5,ana,yes", "5,10,ana,no"]]
    path.write_text("\n".join(["start,end,annotator,highlight,purpose,review_of", *lines]))


def take_in(site):
    with site.store.writing():
        return take_in_annotations(site.store)


def test_corrections_reach_training_and_never_make_or_judge_a_test_film(site, cli):
    (title, key), (_, test_key) = film_with(site, "train"), film_with(site, "test")
    before = json.loads(cli("evaluate", "--json", "--store", site.store.path)[1])
    review(site.library / title / "highlights.csv", key, "training")
    review(site.library / "highlights (1).csv", test_key, "training", "0,20,ben,no")
    assert json.loads(cli("evaluate", "--json", "--store", site.store.path)[1]) == before
    assert set(people_labels(site.store, key)) == {1, 0, -1}

    shutil.rmtree(site.store.path / "splits")
    for other, other_key in site.sql("select title, video_id from videos where kind = 'movie' and title != 'A'"):
        review(site.library / other / "highlights.csv", other_key, "training")
    site.build()
    assert site.sql("select role, count(*) from splits group by role order by role") == [("test", 1), ("train", 3)]


def test_a_blind_review_of_a_film_that_the_model_saw_is_not_scored(site, cli):
    title, key = film_with(site, "train")
    review(site.library / title / "highlights.csv", key, "test")
    evaluation = json.loads(cli("evaluate", "--json", "--store", site.store.path)[1])
    assert (evaluation["people"]["films"], list(evaluation["left_out"])) == (1, [title])


def test_a_review_follows_its_video_and_adds_to_other_labels(site):
    _, key = film_with(site, "test")
    review(site.library / "B/highlights.csv", key, "test")
    review(site.library / "A/ben's highlights.csv", key, "test", "0,5,ben,no")
    assert take_in(site).has_news and not take_in(site).has_news
    query = "select distinct video_id, annotator from annotations order by annotator"
    assert site.sql(query) == [(key, "ana"), (key, "ben"), (key, "synthetic")]


def test_a_review_of_another_cut_is_set_aside(site, cli, tmp_path):
    title, key = film_with(site, "validation")
    review(site.library / title / "highlights.csv", key, "training")
    take_in(site)
    film = site.library / title / f"{title}.mp4"
    ffmpeg("-i", shutil.move(film, tmp_path / "old.mp4"), "-t", 3, "-c", "copy", film)
    with pytest.raises(BuildFailedError, match=r"set aside.*another cut"):
        site.build()
    assert site.sql("select distinct title from annotations join videos using (video_id) where in_library") == [("A",)]
    status, output = cli("evaluate", "--store", site.store.path)
    assert (status, "another cut" in output, "mAP" in output) == (1, True, True)


def test_without_its_library_a_store_keeps_its_labels(site, cli):
    before = site.written()
    for unmount in (lambda: shutil.rmtree(site.library), site.library.mkdir):
        unmount()
        status, output = cli("evaluate", "--store", site.store.path)
        assert (status, "as they were last read" in output, "people's labels, on 1" in output) == (0, True, True)
    assert site.written() == before


def test_a_film_under_two_titles_is_kept_from_training_and_from_a_model_that_saw_either(site, cli):
    (title, key), (_, test_key) = film_with(site, "train"), film_with(site, "test")
    [twin], [tested] = (site.store.read("videos", each).to_pylist() for each in (key, test_key))
    with site.store.writing():
        site.store.write_rows("videos", key, [twin | {"film_id": tested["film_id"]}], {})
    site.set(f"splits = {{ {title} = 'train' }}")
    evaluation = json.loads(cli("evaluate", "--json", "--store", site.store.path)[1])
    assert (evaluation["people"], sorted(evaluation["left_out"])) == (None, ["A", title])


def test_a_file_that_evaluate_refuses_is_in_status_until_it_is_mended(site, cli):
    (sheet := site.library / "A/highlights.csv").write_text("start,end\n5,1")
    assert cli("evaluate", "--store", site.store.path)[0] == 1
    assert list(site.status().failed) == [str(sheet)]

    sheet.write_text("start,end,highlight\n0,5,yes")
    status, output = cli("evaluate", "--store", site.store.path, "--json")
    assert (status, site.status().failed) == (0, {})
    assert json.loads(output)["people"] is None  # any order of highlights alone would score 100
    assert "must rate both" in json.loads(output)["left_out"]["A"]


def test_corrections_to_a_validation_film_choose_no_model(site, cli):
    [(title,)] = site.sql("select distinct title from videos join splits using (film_id) where role = 'validation'")
    model = model_in_use(site.store)
    before = compare(site.store, [model], "cpu")
    (site.library / title / "highlights.csv").write_text("start,end,purpose\n0,3,training")
    assert "already gave" in cli("train", "--store", site.store.path)[1]
    assert compare(site.store, [model], "cpu") == before
