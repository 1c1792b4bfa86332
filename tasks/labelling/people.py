"""A label for each shot from people's annotations, and how far they agree."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from movielights.clc_model.video import UNRATED
from movielights.storage.annotations import Purpose
from movielights.storage.errors import MovieLightsError
from movielights.storage.schemas import SCHEMAS
from movielights.storage.shots import shot_edges_s
from movielights.storage.store import Store

_MOST_VERDICTS = 200_000_000  # a byte each: 100,000 annotators of a two-hour film, where real use has a handful
_MOST_COMPARED = 500  # annotators. Pairs grow with the square, and these 124,750 are plenty for a mean.
_TICKS_PER_S = 1_000_000  # times are counted in whole microseconds, so that sums over many annotators stay exact


class _Runs(NamedTuple):
    """Runs of shots that have one verdict, annotator after annotator in order of name."""

    first_shot: np.ndarray
    length: np.ndarray
    verdict: np.ndarray


def verdicts_by_annotator(annotations: pa.Table, edges_s: np.ndarray) -> np.ndarray:
    """(annotators, shots) int8. A shot is rated if half of it is, and takes the verdict that covers more."""
    runs, shots = _runs(annotations, edges_s), len(edges_s) - 1
    if (verdicts := runs.length.sum()) > _MOST_VERDICTS:
        raise MovieLightsError(
            f"A film has {verdicts // shots:,} annotators, and at most {_MOST_VERDICTS // shots:,} can be shown. "
            "Check that the `annotator` column of its highlights.csv holds people's names."
        )
    return np.repeat(runs.verdict, runs.length).reshape(-1, shots)


def annotations_of(store: Store, key: str, purpose: Purpose | None = None) -> pa.Table:
    """A movie's rows in `annotations`, or those made for one purpose."""
    rows = store.read("annotations", key) if store.has("annotations", key) else SCHEMAS["annotations"].empty_table()
    return rows.filter(pc.equal(rows["purpose"].fill_null("test"), purpose)) if purpose else rows


def people_labels(store: Store, key: str, purpose: Purpose | None = None) -> np.ndarray | None:
    """(shots,) int8: a highlight if all who rated the shot say so. None for a movie that nobody rated."""
    if not (store.has("annotations", key) and store.has("shots", key)):
        return None
    edges_s = shot_edges_s(store, key)
    runs = _runs(annotations_of(store, key, purpose), edges_s)

    def someone_says(verdict: int) -> np.ndarray:
        first, length = runs.first_shot[runs.verdict == verdict], runs.length[runs.verdict == verdict]
        begun, ended = (np.bincount(shots, minlength=len(edges_s)) for shots in (first, first + length))
        return np.cumsum(begun - ended)[:-1] > 0

    labels = np.select([someone_says(0), someone_says(1)], [0, 1], UNRATED).astype(np.int8)
    return labels if (labels != UNRATED).any() else None


def agreements(store: Store, key: str) -> list[float]:
    """Cohen's kappa for each pair of a movie's annotators, on the shots that both rated for testing.

    Of more than 500 annotators, a fixed sample of 500 is compared.
    """
    annotations = annotations_of(store, key, "test")
    if len(names := annotations["annotator"].unique()) > _MOST_COMPARED:
        sample = names.take(np.random.default_rng(0).choice(len(names), _MOST_COMPARED, replace=False))
        annotations = annotations.filter(pc.is_in(annotations["annotator"], sample))
    verdicts = verdicts_by_annotator(annotations, shot_edges_s(store, key))
    yes, no = (verdicts == 1).astype(float), (verdicts == 0).astype(float)
    rated, pairs = yes + no, np.triu_indices(len(verdicts), 1)
    with np.errstate(invalid="ignore"):  # a pair with no shot in common, or with one verdict on all, has no kappa
        both = rated @ rated.T
        share_of_yes, same = yes @ rated.T / both, (yes @ yes.T + no @ no.T) / both
        by_luck = share_of_yes * share_of_yes.T + (1 - share_of_yes) * (1 - share_of_yes.T)
        kappas = ((same - by_luck) / (1 - by_luck))[pairs]
    return kappas[~np.isnan(kappas)].tolist()


def _runs(annotations: pa.Table, edges_s: np.ndarray) -> _Runs:
    """A verdict can change only at a shot where a row starts or ends, or at the next, so only those are judged."""
    edges, shots = _ticks(edges_s), len(edges_s) - 1
    who = pc.rank(annotations["annotator"], tiebreaker="dense").to_numpy().astype(np.int64) - 1
    rows = np.stack([_ticks(annotations[name].to_numpy()) for name in ("start_s", "end_s")]).clip(edges[0], edges[-1])
    # Each annotator gets a copy of the film, and the copies are laid end to end.
    copies = shots * np.arange(who.max(initial=-1) + 2)
    bordering = who * shots + np.searchsorted(edges[1:-1], rows, side="right")
    borders = np.unique(np.concatenate([copies, *bordering, *bordering + 1]), sorted=True)
    copy, shot = np.divmod(borders[:-1], shots)
    judged, rows = edges[np.stack([shot, shot + 1])] + copy * edges[-1], rows + who * edges[-1]
    rated, yes = _covered(rows, judged), _covered(rows[:, annotations["highlight"].to_numpy()], judged)
    verdict = np.where(2 * rated >= judged[1] - judged[0], 2 * yes >= rated, UNRATED)
    return _Runs(shot, np.diff(borders), verdict.astype(np.int8))


def _covered(intervals: np.ndarray, shots: np.ndarray) -> np.ndarray:
    """How much of each shot lies in one or more of the intervals. Both are a row of starts over a row of ends."""
    starts, ends = np.insert(intervals[:, np.argsort(intervals[0])], 0, 0, axis=1)
    reached = np.maximum.accumulate(ends)
    totals = np.cumsum(reached - np.maximum(starts, np.insert(reached[:-1], 0, 0)))
    last = np.searchsorted(starts, shots, side="right") - 1
    before_start, before_end = totals[last] - np.maximum(reached[last] - shots, 0)
    return before_end - before_start


def _ticks(times_s: np.ndarray) -> np.ndarray:
    return np.round(times_s * _TICKS_PER_S).astype(np.int64)
