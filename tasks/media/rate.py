"""A video's frame rate, from its timestamps where they contradict its header."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

_STANDARD = [
    *map(Fraction, (12, 15, 24, 25, 30, 48, 50, 60, 90, 100, 120, 144, 240)),
    *(Fraction(1000 * each, 1001) for each in (12, 15, 24, 30, 48, 60, 120, 240)),
]
_LEAST_FRAMES = 10  # fewer can lie on a line by chance
_MOST_JITTER_S = 0.002  # the coarsest clock in use, QuickTime's, ticks 600 times a second
_LEAST_ERROR = 1e-5  # so that timestamps at exactly 29.97 frames a second count as 30000/1001
_ROUNDING = 2.5e-4  # takes 23.98 for 24000/1001, and is a quarter of the step from there to 24
_DRIFT = 0.02  # a phone's clock may be this far from the rate that it aims at


def true_rate(stated: Fraction, runs_s: Sequence[Sequence[float]], *, is_interlaced: bool) -> Fraction:
    """`runs_s` are the times of consecutive frames in several places. A variable rate is left as it is stated."""
    measured = sorted(filter(None, map(_steady_rate, runs_s)))

    def fits(rate: Fraction) -> bool:
        return any(abs(found / rate - 1) <= error for found, error in measured)

    nominal = _nearest_standard(float(stated))
    has_a_packet_per_field = is_interlaced and fits(2 * nominal)
    if 2 * len(measured) <= len(runs_s) or has_a_packet_per_field:
        return nominal if abs(stated / nominal - 1) < _ROUNDING else stated
    if stated == nominal and fits(stated):
        return stated
    middle = measured[len(measured) // 2][0]
    if fits(standard := _nearest_standard(middle)):
        return standard
    return stated if fits(stated) or abs(middle / stated - 1) < _DRIFT else Fraction(middle).limit_denominator(1001)


def _steady_rate(times_s: Sequence[float]) -> tuple[float, float] | None:
    """The rate of evenly spaced frames, and its greatest relative error."""
    pairs_s = np.array(times_s[::2])  # soft telecine shows frames for three fields and for two in turn
    if len(times_s) < _LEAST_FRAMES or not (span_s := np.ptp(pairs_s)):
        return None
    steps = np.arange(len(pairs_s))
    pair_s = np.polyfit(steps, pairs_s - pairs_s[0], 1)[0]
    jitter_s = np.ptp(pairs_s - steps * pair_s)
    # Timestamps that are rounded to a tick can tilt the line by a little more than one tick over its length.
    return (2 / pair_s, max(_LEAST_ERROR, 1.3 * jitter_s / span_s)) if jitter_s < _MOST_JITTER_S else None


def _nearest_standard(rate: float) -> Fraction:
    return min(_STANDARD, key=lambda each: abs(each - rate))
