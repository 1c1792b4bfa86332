import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.demo import scores_with_shuffled_labels
from movielights.storage.store import Store


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo, run from a built wheel with no Prefect server, in a folder that has a tasks.py."""
    folder = tmp_path_factory.mktemp("demo")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--target", folder / "installed", Path(__file__).parents[2]], check=True)
    (folder / "tasks.py").write_text("raise SystemExit('the wrong tasks')")
    variables = os.environ | {"PYTHONPATH": f"{folder}{os.pathsep}{folder / 'installed'}"}
    command = [folder / "installed/bin/movielights", "demo"]
    output = subprocess.check_output(command, cwd=folder, env=variables, text=True)
    return Store.open(folder / "movielights-demo/store"), output


def test_the_demo_ends_with_a_synthetic_score_well_above_chance(demo):
    store, output = demo
    assert "synthetic data" in output and "mAP" in output and str(store.path) in output
    score = json.loads(next(store.path.glob("models/*/evaluation.json")).read_text())["people"]
    assert score["films"] == 3
    assert score["map"] >= score["chance"] + 20


def test_shuffled_labels_take_the_score_away(demo):
    figures = scores_with_shuffled_labels(demo[0], shuffles=10)
    assert figures["mAP"].mean() < 70  # with the true labels it is near 100
    assert figures["mAP with the test labels shuffled too"].mean() == pytest.approx(figures["chance mAP"][0], abs=5)


def test_a_tag_given_only_per_film_is_found_in_films_that_were_not_trained_on(demo):
    evaluation = json.loads(next(demo[0].path.glob("tag_models/*/evaluation.json")).read_text())
    [rain] = (score for score in evaluation["per_tag"] if not score["timed_in_training"])
    assert rain["films"] == 3 and rain["ap"] >= rain["chance"] + 25
    assert len(demo[0].keys("tags")) == 8 and "film tags only" in demo[1]
