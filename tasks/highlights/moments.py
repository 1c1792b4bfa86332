"""Choosing a video's highlight moments from the scores of its shots."""

import math
from dataclasses import dataclass

import numpy as np

from movielights.storage.errors import UsageError

_COUNT, _MIN_CLIP_S, _MAX_CLIP_S = 10, 5.0, 20.0  # a reel of about a trailer's length
_NEAR_THE_PEAK = 0.1  # a moment absorbs neighbours within this fraction of the score range; more gives longer clips
_ROUNDING_S = 1e-6  # tolerance for floating-point error in sums of durations


@dataclass(frozen=True)
class Moment:
    """Shots `first_shot` to `last_shot` inclusive. `score` is the duration-weighted mean; rank 1 is best."""

    rank: int
    start_s: float
    end_s: float
    first_shot: int
    last_shot: int
    score: float


@dataclass(frozen=True)
class Wanted:
    """At most `count` moments, lasting `total_s` in all. The last `skip_ending` fraction of the footage is skipped."""

    count: float
    total_s: float
    min_clip_s: float
    max_clip_s: float
    skip_ending: float

    @classmethod
    def of(
        cls,
        count: int | None = None,
        total_s: float | None = None,
        min_clip_s: float | None = None,
        max_clip_s: float | None = None,
        *,
        skip_ending: float,
    ) -> Wanted:
        """Validate a user's options. Missing ones get defaults that are consistent with the others."""
        for name, value in {"count": count, "total length": total_s, "greatest clip length": max_clip_s}.items():
            if value is not None and not value > 0:
                raise UsageError(f"The {name} must be above 0, and it is {value:g}.")
        if count and count % 1:
            raise UsageError(f"The count must be a whole number, and it is {count:g}.")
        longest_s = min(total_s or math.inf, max_clip_s or math.inf)
        min_clip_s = min(_MIN_CLIP_S, longest_s / 2) if min_clip_s is None else min_clip_s
        if not 0 <= min_clip_s <= longest_s:
            raise UsageError(f"The least clip length must be from 0 to {longest_s:g} s, and it is {min_clip_s:g}.")
        return cls(
            count or (math.inf if total_s else _COUNT),
            total_s or math.inf,
            min_clip_s,
            max_clip_s or max(_MAX_CLIP_S, 2 * min_clip_s),
            skip_ending,
        )


def choose_moments(
    edges_s: np.ndarray, scores: np.ndarray, is_footage: np.ndarray, scene: np.ndarray, wanted: Wanted
) -> list[Moment]:
    """The best moments, best first. `edges_s` is (shots + 1,), and the other arrays have a row per shot.

    Greedy: take the best run of shots of the minimum length, and extend it within its scene while scores stay high.
    Adjacent moments are allowed only as a last resort. Any unused part of `total_s` then lengthens the moments.
    """
    footage_s = np.cumsum(np.diff(edges_s) * is_footage)
    free = is_footage & (footage_s <= (1 - wanted.skip_ending) * footage_s[-1] + _ROUNDING_S)
    if not free.any():
        return []
    selection, tolerance = _Selection(edges_s, scores, free, wanted), _NEAR_THE_PEAK * np.ptp(scores[free])
    for gap in (1, 0):
        for run in selection.shortest_runs():
            if len(selection.runs) < wanted.count and selection.fits(run, gap):
                floor = selection.score(run) - tolerance
                selection.add(run, gap, (scores >= floor) & np.isin(scene, scene[run.start : run.stop]))
    for run in sorted(selection.runs, key=selection.score, reverse=True) if wanted.total_s < math.inf else []:
        selection.remove(run)
        selection.add(run, 1, free)
    return [
        Moment(rank, float(edges_s[run.start]), float(edges_s[run.stop]), run.start, run.stop - 1, selection.score(run))
        for rank, run in enumerate(sorted(selection.runs, key=lambda run: (-selection.score(run), run.start)), start=1)
    ]


class _Selection:
    """The runs of shots chosen so far."""

    def __init__(self, edges_s: np.ndarray, scores: np.ndarray, usable: np.ndarray, wanted: Wanted) -> None:
        self._edges_s, self._scores, self._usable, self._wanted = edges_s, scores, usable, wanted
        self._score_so_far = np.append(0, np.cumsum(scores * np.diff(edges_s)))
        self._taken = np.zeros(len(scores), bool)
        self._left_s = wanted.total_s
        self.runs: list[range] = []

    def length_s(self, run: range) -> float:
        return float(self._edges_s[run.stop] - self._edges_s[run.start])

    def score(self, run: range) -> float:
        return round(float(self._score_so_far[run.stop] - self._score_so_far[run.start]) / self.length_s(run), 6)

    def shortest_runs(self) -> list[range]:
        """For each starting shot, the shortest run that lasts `min_clip_s`, sorted best first."""
        stops = np.searchsorted(self._edges_s, self._edges_s[:-1] + self._wanted.min_clip_s - _ROUNDING_S).tolist()
        runs = [range(start, max(stop, start + 1)) for start, stop in enumerate(stops) if stop <= len(stops)]
        return sorted(runs, key=self.score, reverse=True)

    def fits(self, run: range, gap: int) -> bool:
        """Whether a run is usable, short enough, and at least `gap` shots away from the chosen runs."""
        return bool(
            self.length_s(run) <= min(self._wanted.max_clip_s, self._left_s) + _ROUNDING_S
            and self._usable[run.start : run.stop].all()
            and not self._taken[max(0, run.start - gap) : run.stop + gap].any()
        )

    def add(self, run: range, gap: int, allowed: np.ndarray) -> None:
        """Extend a run over `allowed` neighbours while it fits, higher score first, then add it."""
        while True:
            wider = {run.start - 1: range(run.start - 1, run.stop), run.stop: range(run.start, run.stop + 1)}
            shots = [shot for shot in wider if 0 <= shot < len(allowed) and allowed[shot]]
            if not (shots := [shot for shot in shots if self.fits(wider[shot], gap)]):
                break
            run = wider[max(shots, key=self._scores.__getitem__)]
        self.runs.append(run)
        self._taken[run.start : run.stop] = True
        self._left_s -= self.length_s(run)

    def remove(self, run: range) -> None:
        self.runs.remove(run)
        self._taken[run.start : run.stop] = False
        self._left_s += self.length_s(run)
