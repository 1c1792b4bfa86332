"""How sure a match is, from all the signals together."""

import numpy as np
from scipy.special import expit

from movielights.tasks.matching.align import Alignment

ACCEPT = 0.35  # the score from which a match is accepted: it made the fewest errors on the tuning trailers
#: Of a logistic model, one for each of `signals`. `python -m benchmarks.matching_fit` fits them.
WEIGHTS = (-7.49, 8.41, 6.03, -6.39, 0.57)


def signals(alignment: Alignment) -> np.ndarray:
    unshared_movement = (1 - alignment.motion) * np.sqrt(min(alignment.movement, 0.15))  # the mark of another take
    breadth = np.log(alignment.points / 500)  # a narrow view finds a likeness more easily
    return np.array([1, alignment.picture, alignment.motion, unshared_movement, breadth])


def score_of(alignment: Alignment) -> float:
    """From 0 to 1: the model's probability that the trailer shows this very place in the film."""
    return float(expit(signals(alignment) @ WEIGHTS))


def look_alikes(accepted: list[Alignment]) -> list[bool]:
    """Which of one trailer's matches are probably another take of a set-up that does not move.

    With no motion to vouch for it, a picture must fit about as well as those that do have motion behind them.
    """
    vouched = [each.picture for each in accepted if each.motion > 0.5]
    least = np.median(vouched) - 0.08 if len(vouched) >= 3 else 0
    return [each.motion < 0.3 and each.picture < least for each in accepted]
