"""The confidence of a match: logistic regression on the alignment's measurements."""

import numpy as np
from scipy.special import expit

from movielights.tasks.matching.align import Alignment

ACCEPT = 0.35  # acceptance threshold; it gave the fewest errors on the tuning trailers
WEIGHTS = (
    -9.98,
    5.15,
    4.25,
    -2.94,
    -0.46,
    -0.63,
    -0.62,
    1.97,
    1.01,
    1.37,
)  # one per entry of `signals`; fitted by benchmarks/matching_fit.py


def signals(alignment: Alignment) -> np.ndarray:
    unshared_movement = (1 - alignment.motion) * np.sqrt(min(alignment.movement, 0.15))  # high for another take
    breadth = np.log(alignment.points / 500)  # a small crop matches by chance more easily
    return np.array(
        [
            1,
            alignment.picture,
            alignment.motion,
            unshared_movement,
            breadth,
            breadth**2,
            abs(alignment.speed) < 0.49,
            -np.log(1.02 - alignment.picture),
            alignment.motion * np.log(alignment.frames),
            alignment.share,
        ]
    )


def score_of(alignment: Alignment) -> float:
    """The model's probability, from 0 to 1, that the alignment is a true match."""
    return float(expit(signals(alignment) @ WEIGHTS))


def look_alikes(accepted: list[Alignment]) -> list[bool]:
    """Flag the matches of one trailer that are probably a different take of a static shot.

    A match with no motion evidence must have about the picture similarity of the matches that motion confirms.
    """
    vouched = [each.picture for each in accepted if each.motion > 0.5]
    least = np.median(vouched) - 0.08 if len(vouched) >= 3 else 0
    return [each.motion < 0.3 and each.picture < least for each in accepted]
