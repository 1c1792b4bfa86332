"""Group a film's shots into scenes.

A semi-Markov CRF gives every run of shots a probability of being a scene. Decoding then picks the segmentation
("tiling") with the highest expected IoU. In the arrays of shape (shots, MAX_SHOTS), entry [i, k] describes
the run from shot i to shot i + k inclusive. Runs past the film's end are ignored.
"""

import numpy as np

MAX_SHOTS = 96
"""The longest scene, and the radius within which shots are compared. The limit keeps time linear in the shots."""

# `benchmarks/scenes.py` fits these two settings, on VGG19 features of 14 OVSD and BBC films.
WEIGHTS = (-1.92, -1.55, 2.13, -0.27, 0.32, -0.76)
"""The CRF's weights, one per term of `scene_terms`."""
SCENE_COST = 0.2
"""A penalty per scene, subtracted from its expected squared IoU. Higher gives fewer scenes."""

_NEGLIGIBLE_PROBABILITY = 0.002  # less probable runs are pruned, since decoding compares runs in pairs
_SHORTEST_SHOT_S = 0.001  # keeps the log of a duration finite


def find_scenes(features: np.ndarray, durations_s: np.ndarray) -> np.ndarray:
    """Return the index of each scene's first shot: (scenes,), increasing, starting with 0.

    `features` is (shots, D), from any encoder suited to cosine similarity; `durations_s` is (shots,).
    The scale of neither matters. Time and memory are linear in the number of shots.
    """
    if features.ndim != 2 or durations_s.shape != features.shape[:1] or features.size == 0:
        raise ValueError(
            "expected features (shots, D) and durations (shots,) for at least one shot, "
            f"got {features.shape} and {durations_s.shape}"
        )
    if not (np.isfinite(features).all() and np.isfinite(durations_s).all() and (durations_s >= 0).all()):
        raise ValueError("expected finite features and finite durations of at least 0")
    edges_s = np.append(0.0, np.maximum(durations_s.astype(np.float64), _SHORTEST_SHOT_S).cumsum())
    scores = scene_terms(features, edges_s) @ np.array(WEIGHTS)
    return best_tiling(expected_overlaps(scores, edges_s) - SCENE_COST)


def scene_terms(features: np.ndarray, edges_s: np.ndarray) -> np.ndarray:
    """The CRF's terms for each run: (shots, MAX_SHOTS, 6), from features (shots, D) and edges (shots + 1,).

    The terms are a constant, the log of the run's shot count, the log of its duration relative to the mean shot,
    the square of that, its cohesion, and the highest affinity across its opening cut.
    """
    shots = len(features)
    sizes = np.arange(1, MAX_SHOTS + 1)
    ends = np.minimum(np.arange(shots)[:, None] + sizes, shots)
    log_duration = np.log((edges_s[ends] - edges_s[:-1, None]) / np.diff(edges_s).mean())

    affinity = _affinities(features)
    pair_sums = affinity.cumsum(axis=1)
    for k in range(1, MAX_SHOTS):
        pair_sums[:-1, k] += pair_sums[1:, k - 1]
    cohesion = 2 * pair_sums / sizes

    # Compare two shots on each side of the cut, so that shot/reverse-shot editing (A B A B) stays linked.
    link = np.zeros(shots)
    for cut in range(1, shots):
        before = range(max(0, cut - 2), cut)
        link[cut] = max(affinity[a, b - a] for a in before for b in range(cut, min(cut + 2, shots)))

    terms = (np.ones(1), np.log(sizes), log_duration, log_duration**2, cohesion, link[:, None])
    return np.stack(np.broadcast_arrays(*terms), axis=-1)


def _affinities(features: np.ndarray) -> np.ndarray:
    """Return the similarity of shots i and i + k: (shots, MAX_SHOTS), 0 for k = 0 and past the film's end.

    Each shot's cosines with its neighbours are z-scored, and a pair's two z-scores are averaged. That removes
    the encoder's offset and scale, and down-weights shots that are similar to everything.
    """
    shots = len(features)
    unit = features.astype(np.float64)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), np.finfo(np.float64).tiny)
    affinity = np.zeros((shots, MAX_SHOTS))
    for shot in range(shots if shots > 1 else 0):
        near = slice(max(0, shot - MAX_SHOTS + 1), min(shots, shot + MAX_SHOTS))
        others = np.arange(near.start, near.stop)
        cosines = (unit[near] @ unit[shot])[others != shot]
        others = others[others != shot]
        standard = (cosines - cosines.mean()) / max(cosines.std(), 1e-9)
        affinity[np.minimum(others, shot), np.abs(others - shot)] += standard / 2
    return affinity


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
