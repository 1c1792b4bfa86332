"""Twins among really encoded videos: copies and re-edits are joined, and films that share a little are not."""

from itertools import combinations

import numpy as np
import pytest

from benchmarks.twin_videos import (
    COPIES,
    NARROW,
    PAL,
    edits,
    encoded,
    real_frames,
    store_frames,
    synthetic_frames,
)
from movielights.demo.footage import RATE
from movielights.storage.store import Store
from movielights.tasks.catalogue.twins.search import find_twins, share_footage
from movielights.tasks.catalogue.twins.sketch import SCHEMA, store_sketch

KIN = (
    "a part, cropped",
    "dropped, added and reordered",
    "a recording with breaks",
    "all that, and a 4:3 crop",
    "pillarboxed",
    "4:3 crop, off centre",
    "2.39:1 crop",
    "stretched",
)


def stored(path, videos):
    with (store := Store(path)).writing():
        for key, video in videos.items():
            store_frames(store, key, encoded(*video))
            store_sketch(store, key, {})
    return store


def all_twins(store):
    return set(find_twins(store, keys := store.keys("sketches"), set(keys)))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    film, added, story = synthetic_frames(10, 3), synthetic_frames(11, 2), synthetic_frames(12, 2)
    made = edits(film, added) | {name: ([film], filters) for name, filters in COPIES.items()}
    others = {
        "film": [film],
        "sequel": [film[: 3 * RATE], story[: 5 * RATE], film[-RATE:], story[5 * RATE :]],
        "titles": [film[: 3 * RATE]],
        "blank": [np.zeros_like(film[: 3 * RATE])],
        "one frame": [added[-1:]],
    }
    videos = {name: made[name] for name in KIN} | {name: (pieces,) for name, pieces in others.items()}
    return stored(tmp_path_factory.mktemp("twins"), videos)


@pytest.fixture(scope="module")
def twins(store):
    return all_twins(store)


@pytest.mark.parametrize("name", KIN)
def test_a_copy_or_a_re_edit_is_joined(store, twins, name):
    assert tuple(sorted(["film", name])) in twins
    assert share_footage(store, "film", name)


def test_shared_titles_and_a_stock_shot_join_nothing(store, twins):
    assert not {"sequel", "blank", "one frame"} & {key for pair in twins for key in pair}
    assert ("film", "titles") not in twins
    assert not share_footage(store, "film", "sequel")
    assert not share_footage(store, "sequel", "film")


@pytest.mark.parametrize("name", ["blank", "one frame", "titles"])
def test_names_are_believed_unless_content_says_otherwise(store, name):
    assert share_footage(store, "film", name)


def test_the_order_of_arrival_does_not_matter(store, twins):
    keys = ["sequel", *KIN[:4], "blank", "film"]
    for order in keys, keys[::-1]:
        found = [pair for count, key in enumerate(order, 1) for pair in find_twins(store, order[:count], {key})]
        assert sorted(found) == sorted(twins & set(combinations(sorted(keys), 2)))


def test_the_store_has_the_schema_of_a_sketch(store):
    assert store.read("sketches", "film").schema == SCHEMA


def test_re_edits_of_live_action_are_joined(test_data, tmp_path):
    frames = real_frames(test_data / "films/Tears of Steel (2012)/Tears of Steel (2012).webm", 20, 35)
    film, other = frames[: 25 * RATE], frames[25 * RATE :]
    videos = {"film": ([film],), "other": ([other],), "re-edit": edits(film, other)["all that, and a 4:3 crop"]}
    assert all_twins(stored(tmp_path, videos)) - {("other", "re-edit")} == {("film", "re-edit")}


def test_one_studio_is_not_one_film(tmp_path):
    studio, *presenters = (synthetic_frames(seed, 1)[: 4 * RATE] for seed in (20, 21, 22))
    episodes = np.tile(studio[0], (2, 4 * RATE, 1, 1, 1))
    episodes[:, :, 60:96, 96:160] //= 2
    episodes[:, :, 60:96, 96:160] += np.array(presenters)[:, :, ::4, ::4] // 2
    videos = {"copy": ([episodes[0]], f"{PAL},{NARROW}"), "first": ([episodes[0]],), "second": ([episodes[1]],)}
    assert all_twins(stored(tmp_path, videos)) == {("copy", "first")}
