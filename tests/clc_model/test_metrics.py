from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from movielights.clc_model.metrics import average_precision, bootstrap_interval, chance_average_precision


def published(ranked):
    precision = [1.0] + [sum(ranked[: i + 1]) / (i + 1) for i in range(len(ranked))]
    return np.mean([(precision[i] + precision[i + 1]) / 2 for i, label in enumerate(ranked) if label])


@pytest.mark.parametrize(
    ("ranked", "expected"), [([1, 0, 1, 0], 0.791667), ([0, 1], 0.25), ([0, 0, 1, 1], 0.291667), ([1], 1)]
)
def test_published_examples(ranked, expected):
    assert average_precision(-np.arange(len(ranked)), ranked) == pytest.approx(expected, abs=1e-6)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1)), max_size=4), st.integers(0, 2))
def test_ties_give_the_mean_over_their_orders(shots, score_of_a_positive):
    shots = [*shots, (score_of_a_positive, 1)]
    orders = [sorted(order, key=lambda shot: -shot[0]) for order in permutations(shots)]
    expected = np.mean([published([label for _, label in order]) for order in orders])
    assert average_precision(*zip(*shots, strict=True)) == pytest.approx(expected)


def test_chance_is_the_mean_over_all_orders():
    assert chance_average_precision([0, 1, -1]) == pytest.approx((1 + 0.25) / 2)


def test_unrated_shots_are_ignored():
    assert average_precision([9, 3, np.nan, 1], [-1, 0, -1, 1]) == 0.25


def test_no_positive_gives_no_figure():
    assert np.isnan(average_precision([1, 2], [0, -1]))


@pytest.mark.parametrize("scores", [[1.0], [1.0, np.nan]])
def test_missing_scores_are_refused(scores):
    with pytest.raises(ValueError, match="expected"):
        average_precision(scores, [0, 1])


def test_interval_is_about_two_standard_errors_each_way():
    values = np.random.default_rng(0).normal(size=100)
    reach = 1.96 * values.std() / 10
    assert bootstrap_interval(values) == pytest.approx(values.mean() + np.array([-reach, reach]), abs=0.01)
    assert bootstrap_interval(values) == bootstrap_interval(values[::-1])
    assert bootstrap_interval([0.4]) == (0.4, 0.4)
