"""Each kind of transition, and what only looks like one, in synthetic pictures with the real network."""

import numpy as np
import pytest
import torch
from scipy import ndimage

from benchmarks.transition_generator import Edit
from benchmarks.transitions import ours
from movielights.tasks.encoders.compute import Compute
from movielights.tasks.encoders.transnet import TransNet

RATE = 24


@pytest.fixture(scope="module")
def starts():
    """Gives the frames at which shots begin, when these clips are played one after another."""
    compute = Compute(torch.device("cpu"))
    network = TransNet(compute)

    def find(*clips):
        frames = np.concatenate(clips).clip(0, 255).astype(np.uint8)
        return np.round(ours(Edit(frames, RATE, np.array([])), network, compute) * RATE).tolist()

    return find


def shot(seed, frames, speed=0.05):
    """A pan over a picture that has detail at every scale, and a colour of its own."""
    random = np.random.default_rng(seed)
    picture = random.uniform(70, 160, 3) + sum(
        ndimage.gaussian_filter(random.normal(0, 60 * scale, (27, 400, 3)), (scale, scale, 1)) for scale in (1, 2, 4)
    )
    return np.stack(
        [
            ndimage.shift(picture[:, int(at) :][:, :49], (0, -(at % 1), 0), order=1)[:, :48]
            for at in np.arange(frames) * speed
        ]
    )


def ramp(frames):
    return np.linspace(0, 1, frames)[:, None, None, None]


def test_shots_of_three_frames_are_each_found(starts):
    assert starts(*(shot(seed, 3, speed=1) for seed in range(12))) == list(range(3, 36, 3))


def test_a_fast_pan_that_holds_each_drawing_for_three_frames_is_one_shot(starts):
    assert starts(shot(0, 20, speed=6).repeat(3, axis=0)) == []


@pytest.mark.parametrize("light", [70, 255])
def test_a_strobe_is_no_cut_and_hides_none(starts, light):
    frames = np.concatenate([shot(0, 40), shot(1, 40)])
    frames[np.isin(np.arange(80), [20, 21, 26, 27, 32, 33, 37, 38, 44, 45])] += light
    assert starts(frames) == [40]


def test_cuts_are_found_inside_borders_that_change(starts):
    boxed = [np.pad(shot(seed, 12)[:, :, :16], ((0, 0), (0, 0), (16, 16), (0, 0))) for seed in (1, 2)]
    assert starts(shot(0, 12), *boxed, shot(3, 12)) == [12, 24, 36]


@pytest.mark.parametrize(("before", "length"), [(30, 8), (30, 90), (440, 90), (467, 90), (500, 40)])
def test_a_dissolve_is_one_transition_even_at_the_edge_of_a_chunk(starts, before, length):
    old, new = shot(0, before + length), shot(1, length + 130)
    mixed = old[before:] * (1 - ramp(length)) + new[:length] * ramp(length)
    assert starts(old[:before], mixed, new[length:]) == [pytest.approx(before + length / 2, abs=length / 4)]


def test_a_wipe_is_one_transition(starts):
    old, new = shot(0, 50), shot(1, 50)
    wiped = np.where(np.linspace(0, 1, 48)[:, None] < ramp(20), new[:20], old[30:])
    assert starts(old[:30], wiped, new[20:]) == [pytest.approx(40, abs=5)]


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize(("blank", "expected"), [(0, [32]), (20, [42]), (100, [32, 132])])
def test_a_fade_is_one_transition_unless_its_blank_is_long(starts, level, blank, expected):
    shown = np.concatenate([np.ones((20, 1, 1, 1)), ramp(12)[::-1]])
    old, new = (level + (shot(seed, 32) - level) * share for seed, share in enumerate([shown, shown[::-1]]))
    assert starts(old, np.full((blank, 27, 48, 3), level), new) == pytest.approx(expected, abs=2)


def test_pans_and_changes_of_light_are_no_dissolves(starts):
    assert starts(shot(0, 80, speed=0.5)) == starts(shot(1, 80, speed=2)) == []
    assert starts(shot(2, 80) * (1 - (3 * ramp(80) - 1).clip(0, 1) * [0.7, 0.6, 0.3])) == []
