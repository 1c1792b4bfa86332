import json
import shutil

from helpers import Site

import movielights
from movielights.storage.manifest import MANIFEST_FILES


def test_a_data_set_leaks_nothing_and_trains_the_same_model_with_no_library(built, cli, tmp_path):
    shared = Site(tmp_path)
    assert cli("export", "--out", tmp_path / "first", "--store", built.store.path)[0] == 0
    shutil.move(tmp_path / "first", out := shared.store.path)
    tables = "annotations audio_features labels matches scenes shots splits videos visual_features"
    assert sorted(each.name for each in out.iterdir()) == sorted([*tables.split(), "README.md", *MANIFEST_FILES])
    assert not any(built.folder.name.encode() in file.read_bytes() for file in out.rglob("*.*"))
    assert shared.sql("select count(*) from videos where path != video_id") == [(0,)]
    assert shared.sql("select distinct annotator from annotations") == [("annotator 1",)]
    assert "of 4 films" in (card := (out / "README.md").read_text()) and "logmel@1" in card
    assert "| Films | 2 | 1 | 1 | 4 |" in card

    assert cli("train", "--store", out)[0] == 0
    theirs, ours = (json.loads(cli("evaluate", "--json", "--store", store)[1]) for store in (out, built.store.path))
    assert theirs["people"]["films"] == 1
    assert (theirs["model_id"], theirs["people"]["map"]) == (ours["model_id"], ours["people"]["map"])
    assert len(movielights.FeatureStore(out).films()) == 4
    assert cli("report", "--out", tmp_path / "report", "--store", out)[0] == 0
    assert cli("predict", "--all", "--out", tmp_path / "all.csv", "--store", out)[0] == 0


def test_a_folder_that_holds_something_is_refused(built, cli, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert cli("export", "--out", tmp_path, "--store", built.store.path)[0] == 2
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
