"""The confidence of a match: logistic regression on the alignment's measurements."""

import numpy as np
from scipy.special import expit

from movielights.tasks.matching.align import Alignment

ACCEPT = 0.35  # acceptance threshold; it gave the fewest errors on the tuning trailers
#: One per entry of `signals`, fitted to generated trailers with classic edits. A fit that includes the social styles
#: asks for more picture similarity than the early renders in real trailers have, so those get weights of their own.
WEIGHTS = (-7.49, 8.41, 6.03, -6.39, 0.57)
NARROW_WEIGHTS = (-0.14, -2.29)  # one per entry of `narrow_signals`; fitted by benchmarks/matching_fit.py
_WHOLE_POINTS = 900  # of a letterboxed scope picture


def signals(alignment: Alignment) -> np.ndarray:
    unshared_movement = (1 - alignment.motion) * np.sqrt(min(alignment.movement, 0.15))  # high for another take
    breadth = np.log(alignment.points / 500)  # a small crop matches by chance more easily
    return np.array([1, alignment.picture, alignment.motion, unshared_movement, breadth])


def narrow_signals(alignment: Alignment) -> np.ndarray:
    """0 for a whole picture. A small pane is tried in many more places, so it must be more alike."""
    narrowness = max(0, np.log(_WHOLE_POINTS / alignment.points))
    return narrowness * np.array([narrowness, 1 - alignment.picture])


def score_of(alignment: Alignment) -> float:
    """The model's probability, from 0 to 1, that the alignment is a true match."""
    return float(expit(signals(alignment) @ WEIGHTS + narrow_signals(alignment) @ NARROW_WEIGHTS))


def look_alikes(accepted: list[Alignment]) -> list[bool]:
    """Flag the matches of one trailer that are probably a different take of a static shot.

    A match with no motion evidence must have about the picture similarity of the matches that motion confirms.
    """
    vouched = [each.picture for each in accepted if each.motion > 0.5]
    least = np.median(vouched) - 0.08 if len(vouched) >= 3 else 0
    return [each.motion < 0.3 and each.picture < least for each in accepted]
