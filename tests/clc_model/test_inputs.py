"""What goes into the network: checks on videos and settings, windows, crops, padding and missing sound."""

import json
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from movielights.clc_model import batches
from movielights.clc_model.config import PRESETS, Config
from movielights.clc_model.inputs import Widths, normalise, pad, prepare, windows
from movielights.clc_model.losses import objective
from movielights.clc_model.network import Network

WIDTHS = Widths(96, 64)
CPU = torch.device("cpu")


@pytest.mark.parametrize(
    "wrong",
    [
        {"visual": np.zeros((0, 96))},
        {"visual": np.full((50, 96), np.nan)},
        {"audio": np.zeros((49, 64))},
        {"has_audio": np.ones(50)},
        {"labels": np.zeros(3)},
        {"labels": np.full(50, 2)},
    ],
)
def test_a_video_checks_itself(film, wrong):
    with pytest.raises(ValueError, match="expected"):
        replace(film(0), **wrong)


@pytest.mark.parametrize("wrong", [{"epochs": 0}, {"width": 7}, {"loss": "hinge"}, {"dropout": 1}, {"seed": -1}])
def test_settings_check_themselves(wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))}: expected"):
        Config(**wrong)


@pytest.mark.parametrize("config", PRESETS.values())
def test_settings_survive_json(config):
    assert Config(**json.loads(json.dumps(asdict(config)))) == config


def test_settings_and_metrics_load_without_torch(pytestconfig):
    code = "import sys, clc_model.config, clc_model.metrics; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=pytestconfig.rootpath)


def test_normalising_removes_offset_and_scale(film):
    audio = film(0).audio
    assert_close(normalise(audio / 7 + 3, centre=True), normalise(audio, centre=True))
    assert not normalise(np.ones((3, 4), dtype=np.float32), centre=True).any()


@given(st.integers(1, 999), st.integers(2, 200), st.integers(1, 2))
def test_windows_are_of_one_size_and_cover_the_video(shots, size, overlap):
    pieces = [range(shots)[window] for window in windows(shots, size, overlap=overlap)]
    assert {len(piece) for piece in pieces} == {min(size, shots)}
    assert set().union(*pieces) == set(range(shots))


def test_every_crop_holds_a_rated_shot(film):
    video = replace(film(0, 400), labels=np.where(np.arange(400) == 7, 1, -1).astype(np.int8))
    epoch = list(batches.epoch_batches([video], WIDTHS, Config(), torch.Generator()))
    assert len(epoch) == batches.MIN_BATCHES
    assert all(run.rated.any() and len(run.rated) == 32 for batch in epoch for run in batch)


def test_videos_are_read_a_pool_at_a_time(film, monkeypatch):
    monkeypatch.setattr(batches, "POOL_SHOTS", 100)
    read = []

    class Lazy(list):
        def __getitem__(self, seed):
            read.append(seed)
            return film(seed)

    epoch = batches.epoch_batches(Lazy(range(6)), WIDTHS, Config(), torch.Generator())
    first = next(epoch)
    assert len(read) == 2
    assert len(first) + sum(map(len, epoch)) == 6
    assert sorted(read) == list(range(6))


@pytest.mark.parametrize("preset", PRESETS)
@settings(max_examples=10)
@given(shots=st.integers(1, 30), padding=st.integers(1, 30), sound=st.booleans())
def test_padding_changes_no_logit_and_no_loss(film, preset, shots, padding, sound):
    config = replace(PRESETS[preset], width=8)
    network = Network(WIDTHS, config)
    run = prepare(film(0, shots, sound=sound), WIDTHS, config)
    longer = prepare(film(1, shots + padding), WIDTHS, config)
    alone = pad([run], CPU)
    padded = pad([run, longer._replace(rated=~longer.rated)], CPU)
    assert_close([branch[:1, :shots] for branch in network(padded)], list(network(alone)))
    assert_close(objective(network(padded), padded, config), objective(network(alone), alone, config))


def test_missing_sound_is_never_read(film):
    video = replace(film(0), has_audio=np.arange(50) % 2 == 0)
    holes = replace(video, audio=np.where(video.has_audio[:, None], video.audio, np.nan))
    assert_close(prepare(holes, WIDTHS, Config()), prepare(video, WIDTHS, Config()))


def test_a_silent_film_teaches_the_sound_layers_nothing(film):
    network = Network(WIDTHS, Config())
    shots = pad([prepare(film(0, sound=False), WIDTHS, Config())], CPU)
    sum(objective(network(shots), shots, Config()).values()).backward()
    for layer in (network.body.audio, network.body.to_audio, network.body.to_visual.across, network.audio):
        assert not any(weights.grad.any() for weights in layer.parameters())
