"""A store that the first release wrote opens whole. It is the demo's, with its synthetic library."""

import json
import shutil
from dataclasses import replace
from itertools import count

import pyarrow.parquet as pq
import pytest
from helpers import Site

import movielights
from movielights.storage.location import Location
from movielights.storage.schemas import SCHEMAS
from movielights.tasks.plan.steps import STEPS

TABLES = SCHEMAS.keys() - {"sketches"}  # which are new


def unpack(test_data, folder):
    shutil.unpack_archive(test_data / "data/format-1.tar.xz", folder)
    return Site(folder)


def contents(site):
    """Each table's rows, read with none of our code, less the paths, and each model's files."""
    tables = {each.name: pq.read_table(each).to_pydict() for each in site.store.path.iterdir() if each.name in TABLES}
    del tables["videos"]["path"]
    return tables | {file: file.read_bytes() for file in site.store.path.glob("*models/*/*")}


@pytest.fixture(autouse=True)
def no_decoding(monkeypatch):
    monkeypatch.delattr("movielights.tasks.ingest.ingester.Ingester.__init__")


def test_it_reads_whole_and_a_build_redoes_labels_without_decoding(test_data, tmp_path, cli):
    site = unpack(test_data, tmp_path)
    before, store = contents(site), ("--store", site.store.path)
    assert {"predictions", "tags", "splits", "annotations"} <= before.keys()
    assert len(movielights.FeatureStore(site.store.path).films()) == 8
    for command, folder in ((["models"], "models"), (["tag", "models"], "tag_models")):
        [model] = json.loads(cli(*command, "--json", *store)[1])
        assert model["in_use"] and (site.store.path / folder / model["model_id"]).is_dir()
    assert cli("predict", "--all", "--out", tmp_path / "moments.csv", *store)[0] == 0

    report = site.build(train=True, moved=True)
    assert report.done == {"sketches": 8, "matches": 8, "scenes": 8, "labels": 8}
    assert "already gave" in cli("tag", "train", *store)[1]
    assert site.store.manifest().format_version == 2
    after = contents(site)
    assert {name for name in before if after[name] != before[name]} == {"matches", "scenes", "labels", "predictions"}


def test_the_first_build_can_be_killed_before_any_of_its_writes(test_data, tmp_path, monkeypatch):
    """Each build is stopped at its second write, so the builds together are stopped before every one.

    The scenes and matches are kept, so that no row may change.
    """
    steps = [replace(step, version=1) if step.name in ("scenes", "matches") else step for step in STEPS]
    monkeypatch.setattr("movielights.tasks.plan.update.STEPS", steps)
    site, write = unpack(test_data, tmp_path), Location.write_bytes
    before = contents(site)
    for kills in count():
        allowed = iter([write])
        monkeypatch.setattr(Location, "write_bytes", lambda *all_, allowed=allowed: next(allowed, exit_)(*all_))
        try:
            site.update(moved=True)
            break
        except SystemExit:
            assert contents(site) == before and kills < 100
    assert kills > 10 and contents(site) == before


def exit_(*arguments):
    raise SystemExit
