"""A stored video's shots as arrays."""

import numpy as np

from movielights.storage.store import Store, as_matrix


def shot_edges_s(store: Store, key: str) -> np.ndarray:
    """(shots + 1,): where each shot starts, and where the last ends."""
    shots = store.read("shots", key, ["start_s", "end_s"])
    return np.append(shots["start_s"].to_numpy(), shots["end_s"][-1].as_py())


def scene_of_shots(store: Store, key: str) -> np.ndarray:
    """(shots,): the number of the scene that each shot is in."""
    starts_s = store.read("scenes", key, ["start_s"])["start_s"].to_numpy()
    return np.searchsorted(starts_s, shot_edges_s(store, key)[:-1], side="right") - 1


def shot_embeddings(store: Store, key: str) -> np.ndarray:
    """(shots, width): the picture encoder's."""
    return as_matrix(store.read("visual_features", key, ["embedding"])["embedding"])
