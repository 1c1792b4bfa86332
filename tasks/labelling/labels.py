"""A label for each shot: from trailers, widened to scenes."""

import numpy as np
import pyarrow as pa

from movielights.storage.shots import scene_of_shots
from movielights.storage.store import Store
from movielights.tasks.plan.plan import Job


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
