"""A movie's scenes, and its labels from trailers, which are widened to those scenes."""

import numpy as np
import pyarrow as pa

from movielights.storage.shots import scene_of_shots, shot_edges_s, shot_embeddings
from movielights.storage.store import Recipe, Store
from movielights.tasks.labelling.scenes import find_scenes


def store_scenes(store: Store, key: str, recipe: Recipe) -> None:
    edges_s = shot_edges_s(store, key)
    firsts = find_scenes(shot_embeddings(store, key), np.diff(edges_s))
    bounds_s = edges_s[[*firsts, -1]]
    columns = {"scene": range(len(firsts)), "start_s": bounds_s[:-1], "end_s": bounds_s[1:]}
    store.write("scenes", key, columns | {"video_id": [key] * len(firsts)}, recipe)


def store_labels(store: Store, key: str, recipe: Recipe) -> None:
    """Every shot of a scene that holds a matched shot is positive. With no match, the file has no rows."""
    scene = scene_of_shots(store, key)
    in_trailer = np.zeros(len(scene), bool)
    for trailer in recipe["trailers"]:
        for match in store.read("matches", trailer).to_pylist():
            if match["movie_id"] == key and match["rejected_because"] is None:
                in_trailer[match["movie_shots"]] = True
    shots = {"video_id": [key] * len(scene), "shot": range(len(scene)), "scene": scene}
    rows = pa.table(shots | {"in_trailer": in_trailer, "label": np.isin(scene, scene[in_trailer]).astype(np.int8)})
    store.write("labels", key, rows if in_trailer.any() else rows[:0], recipe)


def trailer_labels(store: Store, key: str) -> np.ndarray | None:
    """(shots,) int8, or None for a movie that has no labels."""
    labels = store.read("labels", key, ["label"])["label"].to_numpy() if store.has("labels", key) else []
    return np.array(labels, np.int8) if len(labels) else None
