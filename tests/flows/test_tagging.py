import json
import shutil

import numpy as np
import pytest

from movielights.clc_model.detector import Detector
from movielights.clc_model.video import UNRATED
from movielights.storage.models import TAGS, model_in_use
from movielights.storage.shots import shot_edges_s
from movielights.tasks.labelling.people import people_labels
from movielights.tasks.learning.corpus import stored_movies
from movielights.tasks.learning.detector import train_detector, training_recipe
from movielights.tasks.learning.tags.films import TaggedMovie, read_tagged, shot_labels, store_roles
from movielights.tasks.project import project_of
from movielights.tasks.settings import Settings


def write_tags(site, **rows):
    for title, text in rows.items():
        (site.library / title / "tags.csv").write_text(f"tag,start,end\n{text}\n")


def ids(site):
    return {movie.title: movie.video_id for movie in stored_movies(site.store)}


def test_train_evaluate_and_predict(site, cli):
    store = ("--store", site.store.path)
    write_tags(site, A="dance,0,4\nghost,1,2", B="Dance,2,6\nfilm", C="[b]dog\nfilm")
    status, output = cli("tag", "train", *store, "--epochs", 1, "--pooling", "dbof", "--pooling", "netvlad")
    assert status == 0 and "Trained tag model" in output and "1 held-out film" in output
    assert "ghost: only test films have it" in output and "film: every training film has it" in output
    card = model_in_use(site.store, TAGS).card
    assert {movie["video_id"] for movie in card["movies"]} == {ids(site)["B"], ids(site)["C"]}  # D is unknown
    assert [(each["pooling"], each["method"]) for each in card["members"]] == [
        ("dbof", "noise-learning"),
        ("netvlad", "noise-learning"),
    ]
    [(shots,)] = site.sql("select count(*) from shots join videos using (video_id) where kind = 'movie'")
    query = "select tag, count(*) from tags join shots using (video_id, start_s, end_s) where score between 0 and 1"
    assert sorted(site.sql(f"{query} group by tag")) == [("[b]dog", shots), ("dance", shots)]

    before = site.written()
    assert "already gave" in cli("tag", "train", *store, "--epochs", 1, "--pooling", "dbof", "--pooling", "netvlad")[1]
    [score] = json.loads(cli("tag", "evaluate", *store, "--json")[1])["per_tag"]
    query = "select start_s + end_s < 8 from tags join videos using (video_id) where title = 'A' and tag = 'dance'"
    hits = np.ravel(site.sql(f"{query} order by score desc"))
    assert score["ap"] == pytest.approx(100 * np.mean(hits.cumsum()[hits] / (np.flatnonzero(hits) + 1)))
    assert site.written() == before

    # A film that the model has seen is never scored, whatever its role becomes.
    site.set("[splits]\nA = 'train'\nB = 'test'")
    evaluation = json.loads(cli("tag", "evaluate", *store, "--json")[1])
    assert evaluation["map"] is None and "trained or selected on its footage" in evaluation["left_out"]["B"]

    # Predicting needs no library, and rows go with the features that they were made from.
    site.remove("tags", ids(site)["D"])
    shutil.rmtree(site.library)
    moments = json.loads(cli("tag", "predict", *store, "--json")[1])
    assert {each["title"] for each in moments if not each["in_training"]} == {"A", "D"}
    assert moments[0]["score"] == site.sql("select max(score) from tags where tag = '[b]dog'")[0][0]
    assert "[b]dog" in cli("tag", "predict", *store)[1]
    site.remove("audio_features", key := ids(site)["D"])
    assert not site.store.has("tags", key)


def test_faults_are_named_and_the_rest_is_done(site, cli):
    store = ("--store", site.store.path)
    for arguments, expected, cause in [
        (["predict"], 1, "no tag model yet"),
        (["train"], 1, "no tag to learn"),
        (["train", "--pooling", "lstm"], 2, "'nextvlad'"),
    ]:
        status, output = cli("tag", *arguments, *store)
        assert status == expected and cause in output
    write_tags(site, B="dance", C="dog", D="dog,5,1")
    status, output = cli("tag", "train", *store, "--epochs", 1)
    assert status == 1 and "D/tags.csv: line 2" in output and "There is no score" in output
    assert len(site.store.keys("tags")) == 4
    status, output = cli("tag", "train", *store, "--epochs", 2)
    assert status == 1 and "in use stays" in output and len(list(site.store.path.glob("tag_models/*"))) == 1

    site.remove("splits")
    write_tags(site, A="dog,1,2", B="dog,1,2", D="dog,1,2")
    store_roles(site.store, first := read_tagged(project_of(site.store)))
    assert len(first.for_testing()) == 1
    (site.library / first.for_training()[0].movie.title / "tags.csv").unlink()
    write_tags(site, C="dog,1,2")
    assert read_tagged(project_of(site.store)).for_testing() == first.for_testing()


def test_times_rate_only_their_own_tag(built):
    movie = stored_movies(built.store)[0]
    edges_s = shot_edges_s(built.store, movie.video_id)
    tags = {"long": [(edges_s[2] - 0.1, edges_s[4] + 0.1)], "brief": [(edges_s[5], edges_s[5] + 0.1)], "whole": []}
    labels = shot_labels(built.store, TaggedMovie(movie, tags), [*tags, "absent"])
    assert np.flatnonzero(labels[:, 0]).tolist() == [2, 3] and np.flatnonzero(labels[:, 1]).tolist() == [5]
    assert (labels[:, 2:] == UNRATED).all()


def test_reviewed_training_films_are_the_clean_set_for_highlights(site):
    on, off = Settings(noise_learning=True, epochs=1), Settings(epochs=1)
    assert training_recipe(site.store, on) == training_recipe(site.store, off)  # only the test film is annotated

    (site.library / "B/highlights.csv").write_text("start,end,highlight\n0,4,yes\n4,8,no\n")
    site.set("[splits]\nB = 'train'\nC = 'train'\nD = 'validation'")
    site.build()
    recipe, key = training_recipe(site.store, on), ids(site)
    assert UNRATED in people_labels(site.store, key["B"])
    assert (set(recipe["clean"]), set(recipe["noisy"])) == ({key["B"]}, {key["B"], key["C"]})
    assert not training_recipe(site.store, off)["config"]["noise_learning"]
    (weights := site.folder / "weights").write_bytes(train_detector(site.store, recipe, "cpu")[0])
    assert Detector.load(weights).network.joint.head.residual.weight.any()
