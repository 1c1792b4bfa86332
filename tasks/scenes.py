"""Group a film's shots into scenes."""

import numpy as np

MAX_SHOTS = 96


def find_scenes(features: np.ndarray, durations_s: np.ndarray) -> np.ndarray:
    """Return the index of each scene's first shot, from features (shots, D) and durations (shots,)."""
    count = len(durations_s)
    centred = features.astype(np.float64) - features.mean(axis=0, dtype=np.float64)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
    sums = np.vstack([np.zeros(unit.shape[1]), unit.cumsum(axis=0)])
    best, previous = np.zeros(count + 1), np.zeros(count + 1, dtype=np.int64)
    for end in range(1, count + 1):
        starts = np.arange(max(0, end - MAX_SHOTS), end)
        totals = best[starts] + ((sums[end] - sums[starts]) ** 2).sum(axis=1) / (end - starts) - 1.5
        best[end], previous[end] = totals.max(), starts[totals.argmax()]
    firsts = [previous[count]]
    while firsts[-1] > 0:
        firsts.append(previous[firsts[-1]])
    return np.array(firsts[::-1])
