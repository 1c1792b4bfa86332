"""Group a film's shots into scenes.

A semi-Markov CRF gives every run of shots a probability of being a scene, with lengths measured on the film's own
scale. Decoding then picks the tiling with the highest expected IoU. Arrays of runs are laid out as in `tilings`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from movielights.tasks.labelling.affinity import affinities, reach
from movielights.tasks.labelling.tilings import MAX_SHOTS, best_tiling, expected_overlaps

WEIGHTS = (-1.77, -1.48, 1.82, 0.32, -0.29, -0.53)
"""The CRF's weights, one per term of `Runs`. `benchmarks/scenes.py` fits them to 14 OVSD and BBC films."""

_SCENE_COST = 0.2  # subtracted from each scene's expected squared IoU. It makes the count right for the median film.
_USUAL_REACH = 4.2  # shots: the geometric mean over those films
_STRETCH = 1.3  # scenes differ in length by this power of their films' reach
_FEW_SHOTS = 6  # a film of this many shots gives little evidence, so only half of its scale is believed
_RARITY = 0.5  # the odds of a scene fall by this power of the scale. More would follow the scale's noise.
_AMPLE_AFFINITY = 2.5  # standard deviations. More likeness than that says no more about a scene's extent.
_RARE_LENGTH = 20  # times the median shot. Such a shot is credits, a still or a scene in one take.
_SHORTEST_SHOT_S = 0.001  # keeps the log of a duration finite


def find_scenes(features: np.ndarray, durations_s: np.ndarray, weights: ArrayLike = WEIGHTS) -> np.ndarray:
    """Return the index of each scene's first shot: (scenes,), increasing, starting with 0.

    `features` is (shots, D), from any encoder suited to cosine similarity; `durations_s` is (shots,).
    The scale of neither matters. Time and memory are linear in the number of shots.
    The others are grouped as if a shot of a rare length were not there. Between two scenes, it is one of its own.
    """
    if features.ndim != 2 or durations_s.shape != features.shape[:1] or features.size == 0:
        raise ValueError(
            "expected features (shots, D) and durations (shots,) for at least one shot, "
            f"got {features.shape} and {durations_s.shape}"
        )
    if not (np.isfinite(features).all() and np.isfinite(durations_s).all() and (durations_s >= 0).all()):
        raise ValueError("expected finite features and finite durations of at least 0")
    runs = Runs.of(features, durations_s)
    firsts = best_tiling(expected_overlaps(runs.scores(weights), runs.edges_s) - _SCENE_COST)
    lasts = np.append(firsts[1:], len(runs.shots)) - 1
    inside = np.zeros(len(features), bool)
    for first, last in zip(runs.shots[firsts], runs.shots[lasts], strict=True):
        inside[first + 1 : last + 1] = True
    return np.flatnonzero(~inside)


@dataclass(frozen=True)
class Runs:
    """The runs of those `shots` that have an ordinary length. `edges_s` puts these shots end to end.

    The `terms`, (shots, MAX_SHOTS, 6), are a constant, the logs of a run's shot count and duration, its cohesion,
    and two links across its opening cut. `scale` is about 1 for a film with nine shots to a scene.
    """

    shots: np.ndarray
    edges_s: np.ndarray
    terms: np.ndarray
    scale: float

    @classmethod
    def of(cls, features: np.ndarray, durations_s: np.ndarray) -> Runs:
        durations_s = np.maximum(durations_s.astype(np.float64), _SHORTEST_SHOT_S)
        shots = np.flatnonzero(durations_s <= _RARE_LENGTH * np.quantile(durations_s, 0.5, method="lower"))
        durations_s, (affinity, distinct) = durations_s[shots], affinities(features[shots])
        capped, lengths = np.minimum(affinity, _AMPLE_AFFINITY), durations_s / durations_s.mean()
        capped[:, 1] *= distinct[:, 1]  # two halves of one take are no evidence of a scene
        scale = (reach(capped, distinct) / _USUAL_REACH) ** (_STRETCH * len(shots) / (len(shots) + _FEW_SHOTS))
        terms = (
            np.ones(1),
            np.log(np.arange(1, MAX_SHOTS + 1) / scale),
            np.log(_run_sums(lengths) / scale),
            _cohesion(capped, np.sqrt(lengths)) / scale,
            _link(affinity, 1)[:, None],
            _link(affinity, 2)[:, None],  # keeps shot and reverse shot (A B A B) together
        )
        return cls(shots, np.append(0, durations_s.cumsum()), np.stack(np.broadcast_arrays(*terms), axis=-1), scale)

    def scores(self, weights: ArrayLike) -> np.ndarray:
        """Each run's log odds of being a scene: (shots, MAX_SHOTS)."""
        return self.terms @ np.asarray(weights) - _RARITY * np.log(self.scale)


def _ahead(values: np.ndarray) -> np.ndarray:
    """Entry [i, k] is `values[i + k]`, or 0 past the film's end."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, (0, MAX_SHOTS - 1)), MAX_SHOTS)


def _run_sums(values: np.ndarray) -> np.ndarray:
    return _ahead(values).cumsum(axis=1)


def _cohesion(affinity: np.ndarray, importance: np.ndarray) -> np.ndarray:
    """The sum of the affinities within each run, divided by its size, where each shot counts by its `importance`."""
    importance = importance / importance.mean()
    sums = (affinity * importance[:, None] * _ahead(importance)).cumsum(axis=1)
    for k in range(1, MAX_SHOTS):
        sums[:-1, k] += sums[1:, k - 1]
    return 2 * sums / _run_sums(importance)


def _link(affinity: np.ndarray, width: int) -> np.ndarray:
    """For the cut before each shot, the highest affinity between the `width` shots on one side and on the other."""
    cuts = np.arange(len(affinity))
    befores = [np.maximum(cuts - back, 0) for back in range(1, width + 1)]
    afters = [np.minimum(cuts + on, cuts[-1]) for on in range(width)]
    return np.max([affinity[before, after - before] for before in befores for after in afters], axis=0) * (cuts > 0)
