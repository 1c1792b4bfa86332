"""A label for each shot from people's annotations, and how far they agree."""

from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from movielights.clc_model.video import UNRATED
from movielights.storage.annotations import Purpose
from movielights.storage.schemas import SCHEMAS
from movielights.storage.shots import shot_edges_s
from movielights.storage.store import Store


def verdicts_by_annotator(annotations: pa.Table, edges_s: np.ndarray) -> np.ndarray:
    """(annotators, shots) int8. A shot is rated if half of it is, and takes the verdict that covers more."""
    rows = annotations.to_pylist()
    verdicts = []
    for annotator in sorted({row["annotator"] for row in rows}):
        own = [row for row in rows if row["annotator"] == annotator]
        rated_s, yes_s = (
            _covered_s(own, edges_s),
            _covered_s([row for row in own if row["highlight"]], edges_s),
        )
        verdicts.append(np.where(2 * rated_s >= np.diff(edges_s), 2 * yes_s >= rated_s, UNRATED))
    return np.array(verdicts, np.int8).reshape(-1, len(edges_s) - 1)


def annotations_of(store: Store, key: str, purpose: Purpose | None = None) -> pa.Table:
    """A movie's rows in `annotations`, or those made for one purpose."""
    rows = store.read("annotations", key) if store.has("annotations", key) else SCHEMAS["annotations"].empty_table()
    return rows.filter(pc.equal(rows["purpose"].fill_null("test"), purpose)) if purpose else rows


def people_labels(store: Store, key: str, purpose: Purpose | None = None) -> np.ndarray | None:
    """(shots,) int8: a highlight if all who rated the shot say so. None for a movie that nobody rated."""
    if not (store.has("annotations", key) and store.has("shots", key)):
        return None
    verdicts = verdicts_by_annotator(annotations_of(store, key, purpose), shot_edges_s(store, key))
    rated = (verdicts != UNRATED).any(axis=0)
    return np.where(rated, (verdicts != 0).all(axis=0), UNRATED).astype(np.int8) if rated.any() else None


def agreements(store: Store, key: str) -> list[float]:
    """Cohen's kappa for each pair of a movie's annotators, on the shots that both rated for testing."""
    kappas = []
    for pair in combinations(verdicts_by_annotator(annotations_of(store, key, "test"), shot_edges_s(store, key)), 2):
        first, second = np.array(pair)[:, (np.array(pair) != UNRATED).all(axis=0)]
        if len(first) and (by_luck := first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())) < 1:
            kappas.append((np.mean(first == second) - by_luck) / (1 - by_luck))
    return kappas


def _covered_s(intervals: list[dict[str, float]], edges_s: np.ndarray) -> np.ndarray:
    """How much of each shot lies in one or more of the intervals."""
    times_s, totals_s = [0.0], [0.0]
    for start_s, end_s in sorted((each["start_s"], each["end_s"]) for each in intervals):
        if end_s > (start_s := max(start_s, times_s[-1])):
            times_s += [start_s, end_s]
            totals_s += [totals_s[-1], totals_s[-1] + end_s - start_s]
    return np.diff(np.interp(edges_s, times_s, totals_s))
