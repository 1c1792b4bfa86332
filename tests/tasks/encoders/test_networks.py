import random

import numpy as np
import open_clip
import pytest
import torch
from helpers import cosines
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from transnetv2_pytorch import TransNetV2

from movielights.demo.footage import make_scene, title_card
from movielights.tasks.encoders.clip import Clip
from movielights.tasks.encoders.compute import Compute
from movielights.tasks.encoders.convolution import Conv3x3
from movielights.tasks.encoders.transnet import TransNet
from movielights.tasks.encoders.weights import CLIP_MODEL, clip_weights
from movielights.tasks.ingest.runs import runs
from movielights.tasks.ingest.transitions import transition_probabilities
from movielights.tasks.settings import Settings

CPU = torch.device("cpu")
COMPUTES = [
    ("cpu", "float32"),
    ("cpu", "bfloat16"),
    pytest.param("cuda:0", "auto", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]
SCENE = make_scene(np.random.default_rng(0), on_fire=False)


def tiny(frames):
    return np.stack([np.asarray(Image.fromarray(frame).resize((48, 27))) for frame in frames])


@pytest.mark.parametrize("channels", [8, 64, 1024])
def test_each_fast_method_is_a_convolution(channels):
    generator = torch.Generator().manual_seed(0)
    weight = torch.randn(channels, channels, 3, 3, generator=generator) / channels**0.5
    convolve = Conv3x3(weight, CPU, torch.float32)

    @settings(max_examples=15)
    @given(st.integers(1, 3), st.integers(1, 14), st.integers(1, 14 if channels < 1024 else 4))
    def check(count, height, width):
        images = torch.randn(count, channels, height, width, generator=generator)
        found = convolve(images.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        assert torch.allclose(found, torch.nn.functional.conv2d(images, weight, padding=1), atol=1e-3)

    check()


@pytest.fixture(scope="module")
def stock_transnet():
    frames = tiny(np.concatenate([shot.frames[:21] for shot in [*SCENE, *SCENE][:5]]))
    frozen = np.pad(frames, [(50, 50), (0, 0), (0, 0), (0, 0)], "edge")  # as ours sees past a window's ends
    with torch.no_grad():
        probabilities = TransNetV2(device="cpu").predict_raw(torch.from_numpy(frozen)[None])[0][0, 50:-50, 0].numpy()
    torch.use_deterministic_algorithms(False)
    return frames, probabilities


@pytest.mark.parametrize(("device", "precision"), COMPUTES)
def test_transnet_agrees_with_the_package(stock_transnet, device, precision):
    frames, expected = stock_transnet
    found = TransNet(Compute(torch.device(device), precision))(frames)
    assert np.abs(found - expected).max() < 0.03
    assert np.flatnonzero(found > 0.5).tolist() == np.flatnonzero(expected > 0.5).tolist() == [20, 41, 62, 83]


def test_loading_transnet_leaves_the_random_state_alone(monkeypatch):
    monkeypatch.delattr(random, "seed")  # its state cannot be compared, as Prefect's threads draw from it
    before = (torch.get_rng_state().tolist(), torch.are_deterministic_algorithms_enabled())
    TransNet(Compute(CPU))
    assert before == (torch.get_rng_state().tolist(), torch.are_deterministic_algorithms_enabled())


def test_cuts_and_a_dissolve_are_found_from_a_fraction_of_the_frames():
    scenes = (make_scene(np.random.default_rng(seed), on_fire=seed % 2) for seed in range(3))
    first, second, third = (tiny(scene[0].frames[:24]).repeat(8, axis=0) for scene in scenes)
    share = np.linspace(0, 1, 12)[:, None, None, None]
    frames = np.concatenate([first, second, (second[-1] * (1 - share) + third[0] * share).astype(np.uint8), third])
    network, shown = TransNet(Compute(CPU)), []
    cut, dissolve = runs(transition_probabilities(frames, lambda each: shown.append(len(each)) or network(each)) > 0.5)
    assert cut.tolist() == [191, 192]
    assert 384 <= dissolve.mean() <= 396
    assert sum(shown) < len(frames) / 3


@pytest.fixture(scope="module")
def stock_clip():
    pictures = [Image.fromarray(clip.frames[0]) for clip in (SCENE[0], title_card("THE END"))]
    model, _, prepare = open_clip.create_model_and_transforms(CLIP_MODEL, str(clip_weights(Settings())))
    with torch.no_grad():
        return pictures, model.eval().encode_image(torch.stack([prepare(each) for each in pictures])).numpy()


@pytest.mark.parametrize(("device", "precision"), COMPUTES)
def test_clip_agrees_with_the_package_and_knows_a_card(stock_clip, device, precision):
    pictures, expected = stock_clip
    clip = Clip(clip_weights(Settings()), Compute(torch.device(device), precision))
    embeddings = clip.embed(pictures)
    assert cosines(embeddings, expected).min() > 0.995
    assert (clip.card_probability(embeddings) > 0.5).tolist() == [False, True]
