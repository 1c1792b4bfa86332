"""Dynamic programmes over the ways ("tilings") to divide a film's shots into runs.

In the arrays of shape (shots, MAX_SHOTS), entry [i, k] describes the run from shot i to shot i + k inclusive.
Runs past the film's end are ignored.
"""

import numpy as np

MAX_SHOTS = 128
"""The longest run, and the radius within which shots are compared. The limit keeps time linear in the shots."""

_NEGLIGIBLE_PROBABILITY = 0.002  # less probable runs are pruned, since decoding compares runs in pairs


def scene_probabilities(scores: np.ndarray) -> tuple[np.ndarray, float]:
    """Return each run's probability of being a scene, (shots, MAX_SHOTS), and the log partition function.

    This is the forward-backward algorithm. A tiling's probability is proportional to exp(sum of its `scores`).
    """
    shots = len(scores)
    before = np.full(shots + MAX_SHOTS, -np.inf)
    after = before.copy()
    before[0] = after[shots] = 0.0
    for first in range(shots):
        ends = slice(first + 1, first + 1 + MAX_SHOTS)
        before[ends] = np.logaddexp(before[ends], before[first] + scores[first])
    log_joint = np.empty_like(scores)
    for first in reversed(range(shots)):
        onward = scores[first] + after[first + 1 : first + 1 + MAX_SHOTS]
        after[first] = np.logaddexp.reduce(onward)
        log_joint[first] = before[first] + onward
    return np.exp(log_joint - after[0]), float(after[0])


def expected_overlaps(scores: np.ndarray, edges_s: np.ndarray) -> np.ndarray:
    """Return the expected sum of each run's squared IoUs with the true scenes: (shots, MAX_SHOTS).

    Squaring lets the best-matching scene dominate the sum. Improbable runs get -inf, except those of the
    most probable tiling, so that a tiling always remains.
    """
    probabilities, _ = scene_probabilities(scores)
    kept = probabilities > _NEGLIGIBLE_PROBABILITY
    likeliest = best_tiling(scores)
    kept[likeliest, np.diff(likeliest, append=len(scores)) - 1] = True
    firsts, extents = np.nonzero(kept)
    starts_s, ends_s = edges_s[firsts], edges_s[firsts + extents + 1]
    chances = probabilities[kept]

    overlaps = np.full_like(scores, -np.inf)
    for first in np.unique(firsts):
        low, begin, end, high = np.searchsorted(firsts, first + np.array([-MAX_SHOTS, 0, 1, MAX_SHOTS]))
        start_s, end_s = edges_s[first], ends_s[begin:end, None]
        near = low + np.flatnonzero((ends_s[low:high] > start_s) & (starts_s[low:high] < end_s[-1]))
        shared_s = np.maximum(np.minimum(end_s, ends_s[near]) - np.maximum(start_s, starts_s[near]), 0)
        spanned_s = np.maximum(end_s, ends_s[near]) - np.minimum(start_s, starts_s[near])
        overlaps[first, extents[begin:end]] = (shared_s / spanned_s) ** 2 @ chances[near]
    return overlaps


def best_tiling(gains: np.ndarray) -> np.ndarray:
    """Return the first shots, (scenes,), of the tiling with the largest sum of `gains` (shots, longest)."""
    shots, longest = gains.shape
    best = np.full(shots + longest, -np.inf)
    best[shots] = 0.0
    following = np.zeros(shots, dtype=np.int64)
    for first in reversed(range(shots)):
        totals = gains[first] + best[first + 1 : first + 1 + longest]
        best[first], following[first] = totals.max(), first + 1 + totals.argmax()
    firsts = [0]
    while following[firsts[-1]] < shots:
        firsts.append(following[firsts[-1]])
    return np.array(firsts, dtype=np.int64)
