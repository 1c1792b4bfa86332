import json
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.harness import ffmpeg


def test_a_dry_run_lists_the_work_and_makes_no_store(site, cli, tmp_path):
    (site.library / "A/sample.mkv").touch()
    site.set("exclude = ['Misspelt']")
    (site.library / "B/highlights.csv").write_text("start,end\n5,5000")
    status, output = cli("build", site.library, "--store", tmp_path / "new", "--dry-run", "--only", "a")
    assert status == 0
    assert "A.mp4, with highlights.csv: pictures, embeddings, sound, sketches, scenes, labels" in output
    assert "C.mp4: left out by --only" in output
    assert "sample.mkv: a sample or an extra" in output
    assert "'Misspelt', which names nothing" in output
    assert "highlights.csv: line 2: it ends at 5000 s" in output
    assert "highlights.csv: line 2" in cli("build", site.library, "--store", site.store.path, "--dry-run")[1]
    assert not (tmp_path / "new").exists()


def test_status_and_evaluate_print_json(built, cli):
    status = json.loads(cli("status", "--store", built.store.path, "--json")[1])
    assert (status["films"], status["trailers"], status["labelled_films"]) == (4, 4, 4)
    assert status["splits"] == {"train": 2, "validation": 1, "test": 1}
    evaluation = json.loads(cli("evaluate", "--store", built.store.path, "--json")[1])
    assert evaluation["people"]["films"] == evaluation["trailers"]["films"] == 1
    assert "loudness" in cli("evaluate", "--store", built.store.path)[1]


def test_training_is_repeated_only_for_other_settings(site, cli):
    assert "already gave" in cli("train", "--store", site.store.path)[1]
    assert "Trained model" in cli("train", "--store", site.store.path, "--seed", 5, "--epochs", 2)[1]
    assert site.sql("select distinct model_id from predictions") == [(site.store.manifest().model_id,)]


def test_predict_gives_a_new_copy_the_stored_scores_and_leaves_the_store(built, cli, tmp_path):
    film, before = built.library / "A/A.mp4", built.written()
    ffmpeg("-i", film, "-c", "copy", copy := tmp_path / "copy.mov")
    arguments = ("--store", built.store.path, "--out", tmp_path / "scores.json")
    status, output = cli("predict", film, tmp_path / "absent.mp4", copy, *arguments)
    assert status == 1
    assert "absent.mp4: the file cannot be read" in output
    stored, decoded = ([shot["score"] for shot in each["shots"]] for each in json.loads(arguments[3].read_text()))
    expected = built.sql("select score from predictions join videos using (video_id) where title = 'A' order by shot")
    assert stored == pytest.approx(np.ravel(expected), abs=1e-5)
    assert decoded == pytest.approx(stored, abs=0.02)
    assert built.written() == before


def test_predict_takes_a_stored_films_title(built, cli, tmp_path):
    assert cli("predict", "b", "--store", built.store.path, "--out", out := tmp_path / "b.json")[0] == 0
    assert [each["title"] for each in json.loads(out.read_text())] == ["B"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("status", "no store"),
        ("train", "no store"),
        ("build absent", "not a folder"),
        ("build s3://films", "is a URL"),
        ("build . --store s3://bucket/store", "is a URL"),
        ("build . --store .", "other things than a store"),
        ("build . --only nothing", "matches no title"),
        ("build . --device cuda:99", "no device 'cuda:99'"),
        ("predict Film.mp4 --out scores.json", "no store"),
        ("predict --out scores.json", "--all"),
        ("report", "no store"),
        ("export", "no store"),
    ],
)
def test_a_mistake_gets_a_message_and_status_2(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Film.mp4").write_text("film")
    status, output = cli(*arguments.split())
    assert (status, cause in output) == (2, True), output


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("movielights.cli", "numpy prefect"),
        ("movielights.tasks.upkeep.status, movielights.api", "torch prefect"),
        ("movielights.outputs, movielights.report, movielights.export", "torch prefect"),
        ("movielights.flows.build", "torch faiss"),
        ("movielights.tasks.ingest.ingester, movielights.clc_model.training", "prefect faiss"),
    ],
)
def test_heavy_libraries_load_only_where_needed(module, absent):
    script = f"import sys, {module}; print(*sys.modules.keys() & {absent.split()})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
