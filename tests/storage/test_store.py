import json
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from movielights.storage import fingerprints
from movielights.storage.errors import BadFileError, MovieLightsError, UsageError
from movielights.storage.schemas import SCHEMAS
from movielights.storage.store import Store
from movielights.storage.video_id import video_id
from movielights.tasks.plan.steps import writing

OF_A_MOVIE = [
    "shots",
    "visual_features",
    "fingerprints",
    "thumbnails",
    "audio_features",
    "scenes",
    "labels",
    "predictions",
]


@pytest.fixture
def store(tmp_path):
    """Two movies with every table, and a trailer of the first."""
    store = Store(tmp_path)
    with writing(store):
        for table in OF_A_MOVIE:
            if table == "labels":
                store.write_rows("matches", "trailer", [{"trailer_id": "trailer", "movie_id": "one"}], {})
            for key in ("one", "two"):
                store.write_rows(table, key, [{"video_id": key}], {"step": table})
        yield store


def files_of(store, key):
    return {table for table in SCHEMAS if store.has(table, key)}


def test_a_file_records_its_recipe(store):
    assert store.recipe("scenes", "one") == {"step": "scenes"}
    assert store.recipe("scenes", "three") is None


def test_new_shots_remove_all_that_was_made_from_the_old(store):
    store.write_rows("shots", "one", [], {})
    assert files_of(store, "one") == {"shots"}
    assert files_of(store, "trailer") == set()
    assert files_of(store, "two") == set(OF_A_MOVIE)


def test_new_sound_leaves_the_labels(store):
    store.write_rows("audio_features", "one", [], {})
    assert files_of(store, "one") == set(OF_A_MOVIE) - {"predictions"}


def test_a_trailer_that_changes_film_removes_the_labels_of_both(store):
    store.write_rows("matches", "trailer", [{"trailer_id": "trailer", "movie_id": "two"}], {})
    assert store.keys("labels") == store.keys("predictions") == []


def test_a_failed_write_changes_nothing(store, monkeypatch):
    def full_disk(path, content):
        path.write_text("PAR1")
        raise OSError("No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", full_disk)
    with pytest.raises(OSError, match="No space"):
        store.write_rows("shots", "one", [], {})
    assert files_of(store, "one") == set(OF_A_MOVIE)
    assert sorted(file.name for file in (store.path / "shots").iterdir()) == ["one.parquet", "two.parquet"]


def test_a_second_writer_waits_and_says_so_until_the_first_is_killed(tmp_path):
    script = "import sys, movielights.storage.store as s\n"
    script += "with s.Store(sys.argv[1]).writing(): print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], **pipes) as first:
        first.stdout.readline()
        said = []

        def on_wait(message):
            said.append(message)
            threading.Timer(0.2, first.kill).start()

        with Store(tmp_path).writing(on_wait):
            assert first.wait(10) != 0
    assert "Waiting" in said[0]


def test_a_later_format_and_a_missing_store_are_refused(tmp_path):
    with pytest.raises(UsageError, match="no store"):
        Store.open(tmp_path)
    (tmp_path / "store.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(MovieLightsError, match="format 99"):
        Store.open(tmp_path)


@given(arrays(np.uint8, (3, *fingerprints.SHAPE)))
def test_fingerprints_lose_only_their_lowest_bit(frames):
    assert (fingerprints.unpack(fingerprints.pack(frames), 3) == frames & 0xFE).all()


def test_a_video_id_follows_the_content_and_not_the_name(tmp_path):
    content = np.random.default_rng(0).bytes(2_000_000)
    for name, each in {
        "a": content,
        "b": content,
        "c": content[:-1] + b"x",
        "d": content + b"x",
        "e": b"",
    }.items():
        (tmp_path / name).write_bytes(each)
    a, b, c, d = (video_id(tmp_path / name) for name in "abcd")
    assert a == b
    assert len({a, c, d}) == 3
    with pytest.raises(BadFileError, match="empty"):
        video_id(tmp_path / "e")
