"""Worked examples of the paper's equations, and of the sampling."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import tensor
from torch.testing import assert_close

from movielights.clc_model.inputs import Widths
from movielights.clc_model.layers import initialise
from movielights.clc_model.metrics import average_precision_at_k, chance_map, map_at_k
from movielights.clc_model.tagging import losses, segments
from movielights.clc_model.tagging.config import TagConfig, suited_to
from movielights.clc_model.tagging.network import Classifier
from movielights.clc_model.tagging.pooling import POOLINGS, vlad
from movielights.clc_model.tagging.segments import Segments, TaggedVideo, batches, in_memory, noisy_samples, rows_around
from movielights.clc_model.tagging.tagger import best_tags


def normal(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def test_equation_1_cuts_at_k_then_drops_the_unrated():
    scores, labels = np.array([0.9, 0.8, 0.7, 0.6, 0.5]), np.array([1, -1, 0, 1, 1])
    assert average_precision_at_k(scores, labels) == pytest.approx((1 + 2 / 3 + 3 / 4) / 3)
    assert average_precision_at_k(scores, labels, k=4) == pytest.approx((1 + 2 / 3) / 3)
    assert average_precision_at_k(scores, labels, k=3) == pytest.approx(1 / 3)
    assert map_at_k(np.c_[scores, scores], np.c_[labels, np.zeros(5)], k=3) == pytest.approx(1 / 3)
    assert chance_map(np.array([[1], [0]])) == pytest.approx((1 + 1 / 2) / 2)


def test_a_tag_outside_a_segments_best_is_not_predicted():
    kept = best_tags(np.array([[0.2, 0.9, 0.5], [0.3, 0.2, 0.1]]), most=2)
    assert kept.tolist() == [[-np.inf, 0.9, 0.5], [0.3, 0.2, -np.inf]]
    assert average_precision_at_k(kept[:, 0], np.array([1, 1])) == 0.5


def test_equations_2_to_4():
    logits = tensor([[0.8, 0.3], [0.6, 0.1], [0.5, 0.9]]).logit()[:, None]
    found = losses.noise_losses(logits, tensor([[1, -1], [1, 0], [0, 1]]), clean=1, alpha=20)
    assert found["segment"].item() == pytest.approx(-math.log(0.8))
    assert found["video"].item() == pytest.approx(-20 * math.log(0.6 * 0.9 * 0.5 * 0.9) / 2)


def test_the_mixture_teaches_its_experts_and_not_the_reverse():
    logits = (3 * tensor([[[0.5, 0.5], [0.5, 0.5], [0.8, 0.2]]]).log()).requires_grad_()
    (loss := losses.distillation(logits)).backward()
    assert loss.item() == pytest.approx(9 * 0.5 * math.log(0.5 / 0.8 * 0.5 / 0.2))
    assert not logits.grad[0, 0].any() and logits.grad[0, 2].all()


def test_vlad_sums_each_clusters_residuals():
    x, assignment = tensor([[[2.0, 1], [3, 5], [0, 7]]]), tensor([[[1.0, 0], [1, 0], [0, 1]]])
    expected = math.sqrt(2) * tensor([[0.6, 0.8, 0, 1]])
    assert_close(vlad(x, assignment, tensor([[1.0, 1], [0, 2]])), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["dbof", "netvlad", "nextvlad"])
def test_a_pooling_ignores_order_and_masked_rows(name):
    initialise(pool := POOLINGS[name](8, 3), torch.Generator().manual_seed(0))
    x, known = normal(2, 5, 8), tensor([[True, True, True, False, False], [False] * 5])
    pooled = pool(x, known)
    assert_close(pooled[:1], pool(x[:1, [2, 0, 1]], known[:1, :3]))
    assert pooled.shape == (2, pool.outputs) and pooled[0].any() and not pooled[1].any()


@pytest.mark.parametrize("attention", ["mean", "early", "late"])
def test_attention_gives_a_weighted_mean_of_the_segments_scores(attention):
    network = Classifier(Widths(6, 4), 1, TagConfig(pooling="mixnextvlad", width=8, segments=2, attention=attention))
    batch = Segments(normal(2, 5, 6), normal(2, 5, 4), torch.ones(2, 5, dtype=torch.bool))
    (first, second), [together] = network(batch).double(), network(batch, bag=2).double()
    weight = (together - second) / (first - second)
    assert_close(weight, weight[0].expand(4, 1), atol=1e-4, rtol=0)  # the same for the mixture and its three experts
    assert 0 < weight[0] < 1 and (abs(weight[0] - 0.5) < 1e-5) == (attention == "mean")


def test_a_segment_is_five_rows_around_its_middle():
    assert rows_around(np.array([0, 4, 8]), 9).tolist() == [[0, 0, 0, 1, 2], [2, 3, 4, 5, 6], [6, 7, 8, 8, 8]]


@given(st.integers(1, 30), st.integers(1, 7), st.integers(1, 9))
def test_batches_hold_a_whole_pass_and_are_enough(samples, size, at_least):
    dealt = list(batches(lambda: iter(range(samples)), size, at_least=at_least))
    assert [each for batch in dealt for each in batch] == [i % samples for i in range(max(samples, at_least * size))]
    assert all(len(batch) == size for batch in dealt[:-1])


def test_only_a_small_library_learns_more_slowly():
    config = TagConfig()
    assert suited_to(config, [1600] * 20, 1600) == replace(config, draws=600)
    small = suited_to(config, [32] * 8, 64)
    assert small.learning_rate == pytest.approx(config.learning_rate * 8 * 12 / (16 * 160))
    assert small.clean_learning_rate == pytest.approx(config.clean_learning_rate / 4)
    assert suited_to(config, [32], 0).method == "none"


def test_videos_are_read_only_as_their_segments_are_needed(film, monkeypatch):
    tagged, read = TaggedVideo(film(0, 30), np.ones(1), np.arange(0), np.ones((0, 1))), []
    monkeypatch.setattr(segments, "POOL_BYTES", 2 * (tagged.video.visual.nbytes + tagged.video.audio.nbytes))

    def stream(random):
        for each in in_memory([replace(tagged) for _ in range(5)])(random):
            read.append(each)
            yield each

    samples = noisy_samples(stream, 10, 3, np.random.default_rng(0))
    assert (next(samples).rows[:, 2] // 10).tolist() == [0, 1, 2]  # one from each third
    assert len(read) == 2 and len(list(samples)) == 49
