"""How alike a film's shots are, and over how many shots that likeness lasts.

In the arrays of shape (shots, MAX_SHOTS), entry [i, k] is about shots i and i + k.
"""

import numpy as np

from movielights.tasks.labelling.tilings import MAX_SHOTS

# A pair is one picture, such as a take that was cut in two, if its cosine distance is under this share of what is
# usual within a scene. That is taken as the lower quartile of the distances between shots two or three apart.
_SAME_PICTURE = 0.3
_HIGHEST = 5.0  # standard deviations. It bounds the affinities of a shot whose neighbours are all equally unlike it.
_FURTHEST_REACH = 48  # shots. Beyond that, likeness is mostly between scenes in one place.
_REACH_POWER, _REACH_SHARPNESS = 0.65, 4  # these best followed the mean scene in films that were halved and doubled


def affinities(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's affinity, which is 0 past the film's end, and whether the pair is of two distinct pictures.

    Each shot's cosines with its neighbours are z-scored, and a pair's two z-scores are averaged. That removes
    the encoder's offset and scale, and down-weights shots that are similar to everything.
    """
    shots = len(features)
    unit = features.astype(np.float64)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), np.finfo(np.float64).tiny)
    cosines = np.zeros((shots, MAX_SHOTS))
    for shot in range(shots):
        cosines[shot, : shots - shot] = unit[shot : shot + MAX_SHOTS] @ unit[shot]
    first, lag = np.indices(cosines.shape)
    exists, second = (lag > 0) & (first + lag < shots), np.minimum(first + lag, shots - 1)
    within_scene = np.quantile(1 - cosines[:, 2:4][exists[:, 2:4]], 0.25) if shots > 2 else 0
    distinct = exists & (1 - cosines > _SAME_PICTURE * within_scene + 1e-9)

    owners, values = np.append(first[distinct], second[distinct]), np.tile(cosines[distinct], 2)
    counts = np.maximum(np.bincount(owners, minlength=shots), 1)
    mean = np.bincount(owners, values, shots) / counts
    spread = np.maximum(np.sqrt(np.bincount(owners, (values - mean[owners]) ** 2, shots) / counts), 1e-6)
    affinity = sum((cosines - mean[side]) / spread[side] for side in (first, second)) / 2
    return exists * np.clip(affinity, -_HIGHEST, _HIGHEST), distinct


def reach(affinity: np.ndarray, distinct: np.ndarray) -> float:
    """Return the distance, in shots, within which a film's shots are alike. It grows with the length of its scenes.

    Above-average likeness is summed up to each distance, and divided by a power of that distance. The reach is a
    soft argmax of this on a log scale. A picture that is shown twice says nothing about it.
    """
    lags = np.arange(1, min(max(2, len(affinity) // 2), _FURTHEST_REACH))
    sums, counts = (np.maximum(affinity, 0) * distinct).sum(axis=0), distinct.sum(axis=0)
    excess = (sums - counts * sums.sum() / max(1, counts.sum())) / np.maximum(counts, 1)
    weights = np.maximum(excess[lags].cumsum() / lags**_REACH_POWER, 1e-6) ** _REACH_SHARPNESS / lags
    return float(np.exp(np.average(np.log(lags), weights=weights)))
