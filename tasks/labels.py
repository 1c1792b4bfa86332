"""A label for each shot: from trailers, widened to scenes, or from people."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clc_model.video import UNRATED
from storage.annotations import Purpose
from storage.schemas import SCHEMAS
from storage.store import Store
from tasks.features import scene_of_shots, shot_edges_s
from tasks.plan import Job


def store_labels(store: Store, job: Job) -> None:
    """Every shot of a scene that holds a matched shot is positive. With no match, the file has no rows."""
    key = job.entry.video_id
    scene = scene_of_shots(store, key)
    in_trailer = np.zeros(len(scene), bool)
    for trailer in filter(lambda each: store.has("matches", each), job.recipe["trailers"]):
        for match in store.read("matches", trailer).to_pylist():
            if match["movie_id"] == key and match["rejected_because"] is None:
                in_trailer[match["movie_shots"]] = True
    rows = pa.table(
        {
            "video_id": [key] * len(scene),
            "shot": range(len(scene)),
            "scene": scene,
            "in_trailer": in_trailer,
            "label": np.isin(scene, scene[in_trailer]).astype(np.int8),
        }
    )
    store.write("labels", key, rows if in_trailer.any() else rows[:0], job.recipe)


def trailer_labels(store: Store, key: str) -> np.ndarray | None:
    """(shots,) int8, or None for a movie that has no labels."""
    labels = store.read("labels", key, ["label"])["label"].to_numpy() if store.has("labels", key) else []
    return np.array(labels, np.int8) if len(labels) else None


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


def _covered_s(intervals: list[dict[str, float]], edges_s: np.ndarray) -> np.ndarray:
    """How much of each shot lies in one or more of the intervals."""
    times_s, totals_s = [0.0], [0.0]
    for start_s, end_s in sorted((each["start_s"], each["end_s"]) for each in intervals):
        if end_s > (start_s := max(start_s, times_s[-1])):
            times_s += [start_s, end_s]
            totals_s += [totals_s[-1], totals_s[-1] + end_s - start_s]
    return np.diff(np.interp(edges_s, times_s, totals_s))
