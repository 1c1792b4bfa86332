"""The paper's equations and Algorithm 1, each against an example small enough to work on paper."""

from math import exp, log, sqrt, tanh

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import tensor
from torch.testing import assert_close

from movielights.clc_model import losses
from movielights.clc_model.cleaning import clean_samples, small_loss
from movielights.clc_model.config import PRESETS, Config
from movielights.clc_model.inputs import ShotTensors
from movielights.clc_model.network import Branch, Logits, projection
from movielights.clc_model.propagation import Attention, CrossPropagation, connection_strength, cross_correlation
from movielights.clc_model.smoothing import median_filter, radius_for

BOTH = tensor([[True, True]])


def logit(*probabilities):
    return tensor([probabilities]).logit()


def attention_with_identity_weights():
    attention = Attention(2)
    attention.load_state_dict(dict.fromkeys(attention.state_dict(), torch.eye(2)))
    return attention


def labelled(*labels):
    rated = tensor([labels]) >= 0
    return ShotTensors(None, None, None, present=rated, heard=rated, rated=rated, labels=tensor([labels]).relu())


def test_equation_1_projects_and_rectifies():
    h = projection(2, 2)
    h.load_state_dict({"0.weight": tensor([[1.0, 2], [1, -2]]), "0.bias": tensor([1.0, 0])})
    assert h(tensor([1.0, 1])).tolist() == [4, 0]


def test_equations_2_and_3_attend_within_a_modality():
    x = torch.eye(2)[None]
    own = exp(1 / sqrt(2)) / (exp(1 / sqrt(2)) + 1)
    assert_close(attention_with_identity_weights()(x, x, BOTH), tensor([[[own, 1 - own], [1 - own, own]]]))


def test_equations_4_and_5_take_keys_and_values_from_the_other_modality():
    x, other = tensor([[[sqrt(2) * log(3), 0], [0, 0]]]), tensor([[[1.0, 0], [0, 4]]])
    attention = attention_with_identity_weights()
    assert_close(attention(x, other, BOTH), tensor([[[0.75, 1], [0.5, 2]]]))
    assert_close(attention(x, other, tensor([[False, True]])), tensor([[[0.0, 4], [0, 4]]]))
    assert not attention(x, other, ~BOTH).any()


def test_equation_6_cuts_negative_connections():
    x, other = tensor([[[1.0, 1, 1, 1]]]), tensor([[[1.0, 2, 3, 0], [-1, 0, 0, 0]]])
    assert cross_correlation(x, other).tolist() == [[[3, 0]]]


def test_connection_strength_counts_known_shots_only():
    correlation, known = tensor([[[1.0, 3, 100]]]), tensor([[True, True, False]])
    assert connection_strength(correlation, known, "sum").item() == 4
    assert connection_strength(correlation, known, "mean").item() == 2


def test_equations_7_and_8_fuse_three_parts():
    module = CrossPropagation(1, "sum", residual=False)
    weights = dict.fromkeys(module.state_dict(), torch.ones(1, 1))
    module.load_state_dict(weights | {"fuse.0.weight": tensor([[100.0, 10, 1]]), "fuse.0.bias": tensor([0.0])})
    x, other = torch.full((1, 2, 1), 2.0), torch.full((1, 2, 1), 3.0)
    assert_close(module(x, BOTH, other, BOTH), torch.full((1, 2, 1), 100.0 * 2 + 10 * 2 + (6 + 6) * 3))


def test_equation_9_reads_the_shots_in_both_directions():
    branch = Branch(1, Config(width=2))
    weights = {name: torch.zeros_like(value) for name, value in branch.state_dict().items()}
    for direction in ("forwards", "backwards"):
        weights[f"temporal.{direction}.weight_ih_l0"][2] = 100  # the cell takes in 1; all gates stay at 1/2
    branch.load_state_dict(weights | {"head.weight": tensor([[1.0, 10]])})
    first, second = tanh(0.5) / 2, tanh(0.75) / 2
    assert_close(branch(torch.ones(1, 2, 1), BOTH, None), tensor([[first + 10 * second, second + 10 * first]]))


def test_equations_10_and_14_move_only_the_joint_branch():
    joint, visual, audio = (logit(p, p).requires_grad_() for p in (0.8, 0.5, 0.25))
    loss = losses.consistency(joint, visual, audio, heard=tensor([[True, False]]))
    to_visual, to_audio = -0.5 * log(0.8) - 0.5 * log(0.2), -0.25 * log(0.8) - 0.75 * log(0.2)
    assert_close(loss, tensor([[to_visual + to_audio, to_visual]]))
    loss.sum().backward()
    assert joint.grad.all() and visual.grad is None and audio.grad is None


def test_equations_11_to_13_have_both_classes():
    assert_close(losses.cross_entropy(logit(0.8, 0.8), tensor([[1.0, 0]])), -tensor([[0.8, 0.2]]).log())


def test_equation_15_takes_clean_samples_and_the_other_branches_take_all():
    logits = Logits(joint=logit(0.8, 0.1, 0.3), visual=logit(0.5, 0.2, 0.3), audio=logit(0.5, 0.4, 0.3))
    loss = losses.objective(logits, labelled(1.0, 1.0, -1.0), Config(clean_share=0.5, per_class=False))
    assert loss["joint"].item() == pytest.approx(-log(0.8) + 0.1 * (-log(0.8) - log(0.2)))
    assert loss["visual"].item() == pytest.approx(-(log(0.5) + log(0.2)) / 2)
    assert loss["audio"].item() == pytest.approx(-(log(0.5) + log(0.4)) / 2)


@pytest.mark.parametrize(("per_class", "learned"), [(False, [0, 1]), (True, [0, 2])])
def test_selection_per_class_keeps_positives_that_all_have_large_losses(per_class, learned):
    joint, unimodal = torch.zeros(1, 4, requires_grad=True), logit(0.1, 0.2, 0.4, 0.3)
    config = Config(clean_share=0.5, per_class=per_class)
    losses.objective(Logits(joint, unimodal, unimodal), labelled(0.0, 0, 1, 1), config)["joint"].backward()
    assert joint.grad[0].nonzero().flatten().tolist() == learned


def test_equation_16_leaves_the_ends_alone():
    scores = np.array([9, 1, 8, 2, 3, 0], dtype=np.float32)
    assert median_filter(scores, 1).tolist() == [9, 8, 2, 3, 2, 0]
    assert median_filter(scores, 2).tolist() == [9, 1, 3, 2, 3, 0]
    assert median_filter(scores, 3).tolist() == median_filter(scores, 0).tolist() == scores.tolist()


def test_only_the_default_filter_shrinks_on_short_videos():
    assert [radius_for(shots, PRESETS["default"]) for shots in (20, 50, 2000)] == [0, 1, 4]
    assert radius_for(20, PRESETS["paper"]) == 9


def test_algorithm_1_takes_the_union():
    visual, audio = tensor([1.0, 2, 3, 4]), tensor([4.0, 1, 2, 3])
    every = torch.ones(4, dtype=torch.bool)
    assert clean_samples(visual, audio, every, every, 0.5).tolist() == [True, True, True, False]
    assert clean_samples(visual, audio, every, ~every, 0.5).tolist() == [True, True, False, False]


@given(st.lists(st.tuples(st.floats(0, 9, width=32), st.booleans()), min_size=1), st.integers(1, 10))
def test_small_loss_keeps_the_fewest_candidates_that_reach_the_share(shots, tenths):
    values, candidates = (tensor(column) for column in zip(*shots, strict=True))
    kept = small_loss(values, candidates, tenths / 10)
    assert not (kept & ~candidates).any()
    assert 0 <= 10 * kept.sum() - tenths * candidates.sum() < 10
    assert (values[kept][:, None] <= values[candidates & ~kept]).all()


def test_the_robust_losses_of_table_2():
    logits, labels = logit(0.8), tensor([[1.0]])
    smoothed, symmetric = -0.95 * log(0.8) - 0.05 * log(0.2), -0.1 * log(0.8) + 4 * 0.2
    assert losses.smoothed_cross_entropy(logits, labels).item() == pytest.approx(smoothed)
    assert losses.symmetric_cross_entropy(logits, labels).item() == pytest.approx(symmetric)
