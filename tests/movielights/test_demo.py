import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import write_own_modules

from benchmarks.demo import scores_with_shuffled_labels
from movielights.storage.store import Store

PIP = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
ROOT = Path(__file__).parents[2]
PROGRAM = """
import flows.mine, storage, tasks
import movielights.cli
assert "installed" in movielights.__file__ and flows.mine.OWN and storage.OWN and tasks.OWN
movielights.cli.main()
"""


def installed_packages(target):
    return [each.name for each in target.iterdir() if each.name != "bin" and each.suffix != ".dist-info"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo, from a wheel and with no Prefect server, in a program that has modules named like ours."""
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run([*PIP, "--target", folder / "installed", ROOT], check=True)
    assert installed_packages(folder / "installed") == ["movielights"]
    write_own_modules(folder)
    variables = os.environ | {"PYTHONPATH": str(folder / "installed")}
    output = subprocess.check_output([sys.executable, "-c", PROGRAM, "demo"], cwd=folder, env=variables, text=True)
    return Store.open(folder / "movielights-demo/store"), output


@pytest.mark.skipif(not (ROOT / ".git").exists() or not shutil.which("git"), reason="this is not a git clone")
def test_a_git_url_installs_one_package_that_holds_the_rest(tmp_path):
    subprocess.run([*PIP, "--target", tmp_path, f"git+{ROOT.as_uri()}"], check=True)
    assert installed_packages(tmp_path) == ["movielights"]
    assert (tmp_path / "movielights/tasks/plan/steps.py").is_file()


def test_the_demo_ends_with_a_synthetic_score_well_above_chance(demo):
    store, output = demo
    assert "synthetic data" in output and "mAP" in output and str(store.path) in output
    score = json.loads(next(store.path.glob("models/*/evaluation.json")).read_text())["people"]
    assert score["films"] == 3
    assert score["map"] >= score["chance"] + 20


def test_shuffled_labels_take_the_score_away(demo):
    figures = scores_with_shuffled_labels(demo[0], shuffles=10)
    assert figures["mAP"].mean() < 70  # with the true labels it is near 100
    assert figures["ROC AUC"].mean() == pytest.approx(50, abs=16)  # three standard errors of ten shuffles


def test_a_tag_given_only_per_film_is_found_in_films_that_were_not_trained_on(demo):
    evaluation = json.loads(next(demo[0].path.glob("tag_models/*/evaluation.json")).read_text())
    [rain] = (score for score in evaluation["per_tag"] if not score["timed_in_training"])
    assert rain["films"] == 3 and rain["ap"] >= rain["chance"] + 25
    assert len(demo[0].keys("tags")) == 8 and "film tags only" in demo[1]
