"""Proposing dissolves and wipes of any length, from five evenly spaced frames at a time.

In both, each pixel goes straight from one picture to another: all at once in a dissolve, and by turns in a wipe.
Under motion it wanders, and under a change of light the picture stays the same.
"""

from dataclasses import dataclass

import numpy as np

from movielights.tasks.ingest.likeness import detail, likeness

_STEPS = (2, 3, 4, 6, 9, 13, 19)  # frames between the five, for transitions of 5 to about 120 frames
_LEAST_CHANGE, _MOST_CORRELATION = 0.4, 0.6  # between the ends: this passes over most windows at little cost
_SAME_PICTURE = 0.55  # likeness of the ends, which a short pan or zoom keeps
_LEAST_ODDS = 0.0  # log odds that the network could still carry over the threshold
_NEARLY = 1.5  # log odds

#: Logistic regressions on `evidence`, for a dissolve and for a wipe, from `python -m benchmarks.transitions_fit`.
_WEIGHTS = np.array(
    [
        [-1.57, 2.33, -2.65, 2.25, 2.76, 2.87, -4.75, 1.89, 10.56, 1.53, -12.27],
        [-7.07, 2.49, 1.18, 4.04, -6.95, 4.42, -16.76, -7.11, -9.02, -0.98, 17.19],
    ]
)


@dataclass(frozen=True)
class Blend:
    """A transition from about `middle` - 2 × `step` to `middle` + 2 × `step`, and its log odds."""

    middle: int
    step: int
    odds: float


def find_blends(frames: np.ndarray, greys: np.ndarray) -> list[Blend]:
    """The best window of each group that agrees, in frames with no cut among them."""
    middles, steps, measures = evidence(frames, greys)
    odds = (measures @ _WEIGHTS.T).max(axis=1)
    blends, is_open = [], odds > _LEAST_ODDS
    while is_open.any():
        best = np.where(is_open, odds, -np.inf).argmax()
        middle, step = int(middles[best]), int(steps[best])
        if likeness(greys[middle - 2 * step], greys[middle + 2 * step]) > _SAME_PICTURE:
            is_open[best] = False
            continue
        # A short window may fit part of a long dissolve best. The longer ones that fit nearly as well show its extent.
        agree = is_open & (np.abs(middles - middle) <= steps) & (odds > odds[best] - _NEARLY)
        start, end = (middles - 2 * steps)[agree].min(), (middles + 2 * steps)[agree].max()
        is_open &= ((middles < start) | (middles > end)) & (np.abs(middles - middle) > 2 * steps)
        blends.append(Blend(middle, step, float(odds[best])))
    return blends


def evidence(frames: np.ndarray, greys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The middle, the step and a row of measures for each window whose two ends differ."""
    rows = frames[:, 0::3].astype(np.float32) + frames[:, 1::3] + frames[:, 2::3]
    colours = (rows[:, :, 0::3] + rows[:, :, 1::3] + rows[:, :, 2::3]).reshape(len(frames), -1) / 9
    contrast = np.abs(colours - colours.mean(axis=1, keepdims=True)).mean(axis=1) + 2
    windows = [(at, step) for step in _STEPS for at in range(2 * step, len(frames) - 2 * step, step // 2)]
    middles, steps = np.array(windows, int).reshape(-1, 2).T
    five = middles + steps * np.arange(-2, 3)[:, None]
    chord = np.abs(colours[five[4]] - colours[five[0]]).mean(axis=1)
    change = 2 * chord / (contrast[five[0]] + contrast[five[4]])
    chosen = np.flatnonzero(change > _LEAST_CHANGE)

    used, places = np.unique(five[::2, chosen], return_inverse=True)
    details = detail(greys[used])[:, 2:-2, 2:-2].reshape(len(used), 23 * 44)
    first, middle, last = details[places]
    correlation, blend = _cosine(first, last), _cosine(middle, first + last)
    energy = np.vecdot(details, details)[places] + details.shape[1]
    dip = np.log(2 * energy[1] / (energy[0] + energy[2]))
    differs = correlation < _MOST_CORRELATION
    chosen, chord = chosen[differs], chord[chosen[differs]]

    path = colours[five[:, chosen]]
    strides, halves = np.abs(np.diff(path, axis=0)), np.abs(np.diff(path[::2], axis=0))
    measures = [
        correlation[differs],
        blend[differs],  # the middle is a mix of the ends
        dip[differs],  # which has half of their detail's energy
        np.log(change[chosen]),
        chord / strides.mean(axis=2).sum(axis=0),  # 1 if each pixel goes straight
        np.log(halves.mean(axis=2).min(axis=0) / chord + 0.01),  # both halves have their share of the change
        halves.min(axis=0).mean(axis=1) / chord,  # 0 if each pixel of the middle is that of one end
        _cosine(strides[1], strides[2]),  # the same pixels change in successive steps
        (_cosine(strides[0], strides[2]) + _cosine(strides[1], strides[3])) / 2,  # and in steps further apart
        np.log(steps[chosen]),
        np.ones(len(chosen)),
    ]
    return middles[chosen], steps[chosen], np.stack(measures, axis=1)


def _cosine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.vecdot(first, second) / np.sqrt(np.vecdot(first, first) * np.vecdot(second, second) + 1)
