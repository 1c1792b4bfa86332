"""A damaged store mends itself. `python -m benchmarks.damage` tries every file, and these one of each kind."""

import shutil

import pytest

from benchmarks.damage import outcome
from benchmarks.faults import differences
from movielights.storage.errors import MovieLightsError

TABLES = (
    "videos shots fingerprints visual_features audio_features sketches scenes matches labels annotations predictions"
)
CASES = [(f"{table}/*", ("deleted", "cut short")[number % 2]) for number, table in enumerate(TABLES.split())]
CASES += [(name, "cut short") for name in ("store.json", "journal.json", "twins.json", "inventory.json", "videos/*")]
CASES += [("store.json", "deleted"), ("models/*/weights.*", "deleted"), ("models/*/model.json", "cut short")]


def test_each_kind_of_file_is_named_by_readers_and_restored_by_one_build(site, decode_once):
    site.build(train=True)
    whole = shutil.copytree(site.store.path, site.folder / "whole")
    found = {
        (pattern, how): outcome(site.library, site.store.path, whole, min(whole.glob(pattern)).relative_to(whole), how)
        for pattern, how in CASES
    }
    assert found == dict.fromkeys(CASES, "restored")


def test_what_cannot_be_made_again_is_named_with_the_way_on(site, cli):
    [annotations] = site.store.path.glob("annotations/*")
    annotations.write_bytes(remains := annotations.read_bytes()[:99])
    (role := min(site.store.path.glob("splits/*"))).unlink()
    shutil.rmtree(site.library / "A")
    status, said = cli("build", site.library, "--store", site.store.path, "--no-train")
    assert status == 1
    assert f"{annotations}: it was lost, and could not be made again. Put back its highlights.csv" in said
    assert f"{role} is missing or damaged. It held a film's role" in said
    assert [file.read_bytes() for file in site.store.path.glob("damaged/*")] == [remains]


def test_a_build_names_a_damaged_journal(site, cli):
    (journal := site.store.path / "journal.json").write_text("{")
    assert f"{journal} is damaged" in cli("build", site.library, "--store", site.store.path, "--no-train")[1]


def test_every_command_says_the_same_of_a_model_without_weights(site, cli):
    min(site.store.path.glob("models/*/weights.safetensors")).unlink()
    for command in ("models", "status", "evaluate"):
        assert "weights.safetensors of this model cannot be read" in cli(command, "--store", site.store.path)[1]
    assert "Trained model" in cli("train", "--store", site.store.path)[1]
    assert cli("evaluate", "--store", site.store.path)[0] == 0


def test_a_store_with_no_manifest_at_all_is_rebuilt_from_its_tables(site, built):
    before = site.store.manifest()
    for file in site.store.path.glob("store*.json"):
        file.unlink()
    with pytest.raises(MovieLightsError, match=r"store\.json is missing or damaged\. Run `movielights build"):
        site.status()
    (site.store.path / "shots/._1234.parquet").write_bytes(b"\0\5\26\7 as macOS leaves")
    assert site.update().done == {}
    assert site.store.manifest() == before and differences(site.store, built.store) == []
