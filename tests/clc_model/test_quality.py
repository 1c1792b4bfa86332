import numpy as np
from numpy.testing import assert_allclose

from movielights.clc_model.quality import at_base_rate, label_probability


def test_beliefs_move_to_the_odds_of_the_rated_labels():
    belief, labels = np.array([0.75, 0.25, 0.5], dtype=np.float32), np.array([1, 1, -1], dtype=np.int8)
    assert_allclose(at_base_rate(belief, labels), [0.9, 0.5, 0.75], rtol=1e-5)  # odds 3, 1/3 and 1, times 3


def test_certain_beliefs_stay_finite_and_in_order():
    low, high = at_base_rate(np.array([0, 1], dtype=np.float32), np.array([1, 0], dtype=np.int8))
    assert 0 <= low < high <= 1


def test_each_label_gets_its_own_probability():
    belief = np.full(3, 0.75, dtype=np.float32)
    assert_allclose(label_probability(belief, np.array([1, 0, -1], dtype=np.int8)), [0.75, 0.25, np.nan])
