import json
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from movielights.clc_model.config import PRESETS
from movielights.clc_model.training import mean_average_precision, train
from movielights.storage.errors import UsageError
from movielights.youtube_highlights import protocol, run, tables
from movielights.youtube_highlights.dataset import Dataset, labels_of


@pytest.fixture
def folder(tmp_path):
    """Two domains in UMT's layout. Of each one's training videos, one has no votes and one no files."""
    random = np.random.default_rng(0)
    root = tmp_path / "youtube"
    (root / "video_features").mkdir(parents=True)
    (root / "audio_features").mkdir()
    annotations, splits = {}, {}
    for domain in ("dog", "skiing"):
        voted, unvoted, absent, tested = (f"{domain}{i}" for i in range(4))
        splits[domain] = {"train": [voted, unvoted, absent], "val": [tested]}
        for name in (voted, unvoted, tested):
            annotations[name] = {"domain": domain, "match": random.permutation([1, 0, -1] * 8).tolist()}
            for path in ("video_features/{}_rgb", "video_features/{}_opt", "audio_features/{}"):
                np.save(root / path.format(name), random.random((24, 4)).astype(np.float16))
        annotations[voted]["mturk"] = [0, 2.5] * 12
    (root / "youtube_anno.json").write_text(json.dumps(annotations))
    (root / "splits.json").write_text(json.dumps(splits))
    return root


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(protocol, "EPOCHS", 3)
    for name, config in PRESETS.items():
        monkeypatch.setitem(PRESETS, name, replace(config, epochs=2, width=8, crop_shots=None))


@pytest.mark.parametrize(("noise", "expected"), [("clean", [1, 0, 0]), ("slight", [1, 1, 0]), ("severe", [0, 1, 1])])
def test_the_three_kinds_of_label(noise, expected):
    assert labels_of({"match": [1, 0, -1], "mturk": [0.9, 1, 3]}, noise).tolist() == expected


def test_videos_without_files_or_votes_are_left_out(folder):
    dataset = Dataset.open(folder.parent)
    assert [len(dataset.training(noise)["dog"]) for noise in ("clean", "slight", "severe")] == [2, 2, 1]
    assert dataset.test()["dog"][0].visual.shape == (24, 8)


def test_the_held_out_figure_is_that_of_a_run_that_never_saw_the_test_set(folder):
    result, dataset = run(folder, noise="slight"), Dataset.open(folder)
    videos = [video for some in dataset.training("slight").values() for video in some]
    detector = train(videos, [], PRESETS["default"]).detector
    expected = {name: 100 * mean_average_precision(detector, some) for name, some in dataset.test().items()}
    assert result["held_out_by_domain"] == pytest.approx(expected)
    assert result["held_out_map"] == pytest.approx(np.mean(list(expected.values())))


def test_the_held_out_epoch_is_the_presets_and_the_best_is_each_domains_own(folder, monkeypatch):
    monkeypatch.setattr(protocol, "domain_curves", lambda *_: np.array([[10.0, 20, 90], [80, 30, 40]]))
    result = run(folder)
    assert (result["held_out_map"], result["best_epoch_map"]) == (25, 85)


def test_results_are_json_and_print_beside_the_published_ones(folder):
    progress = []
    results = [
        run(folder, preset="paper", seeds=[0, 1], on_progress=progress.append),
        run(folder, noise="severe", variant="clc-minus"),
    ]
    assert progress == pytest.approx(np.arange(1, 13) / 12)
    console = Console(width=80, record=True)
    console.print(*tables(json.loads(json.dumps(results, allow_nan=False))))
    text = console.export_text()
    for words in ("Table 4", "Table 5", "80.05", "79.22", "held-out", "best epoch on test", "clc-minus"):
        assert words in text
    assert f"{results[0]['held_out_map']:.1f} ± " in text


@pytest.mark.parametrize("option", [{"preset": "x"}, {"noise": "x"}, {"variant": "x"}, {"seeds": []}])
def test_a_wrong_option_is_a_usage_error(folder, option):
    with pytest.raises(UsageError):
        run(folder, **option)


def test_a_missing_folder_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match="Expected a folder with"):
        run(tmp_path / "nowhere")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("splits.json", "{"),
        ("splits.json", "[]"),
        ("splits.json", '{"dog": {"train": ["dog0"]}}'),
        ("splits.json", '{"dog": {"train": ["dog2"], "val": ["dog3"]}}'),
        ("youtube_anno.json", '{"dog0": {"match": [1]}}'),
        ("audio_features/dog0.npy", ""),
    ],
)
def test_a_damaged_folder_is_a_usage_error(folder, name, content):
    (folder / name).write_text(content)
    with pytest.raises(UsageError, match="youtube"):
        run(folder)


def test_the_real_data_is_read_whole(test_data, tmp_path):
    with tarfile.open(test_data / "data" / "youtube-highlights.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    dataset = Dataset.open(tmp_path)
    splits = dataset.training(), dataset.training("severe"), dataset.test()
    assert [sum(map(len, split.values())) for split in splits] == [234, 142, 157]
