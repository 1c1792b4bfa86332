"""Who labelled a film, how far they agree, and which scenes they dispute."""

from typing import Any

import numpy as np

from movielights.clc_model.video import UNRATED
from movielights.storage.store import Store
from movielights.tasks.labelling.people import agreements, annotations_of, verdicts_by_annotator

_NO_NAME = "(no name)"


def reviews_of(store: Store, key: str, edges_s: np.ndarray, scene: np.ndarray) -> dict[str, Any] | None:
    """None for a movie that nobody labelled. `kappa` is the mean over pairs, and None if no pair can be compared."""
    if not (rows := annotations_of(store, key)):
        return None
    purposes: dict[str, set[str]] = {}
    for row in rows.select(["annotator", "purpose"]).to_pylist():
        purposes.setdefault(row["annotator"], set()).add(row["purpose"] or "test")
    names, verdicts = sorted(purposes), verdicts_by_annotator(rows, edges_s)
    shares = np.diff(edges_s) / edges_s[-1]
    people = [
        {
            "name": name or _NO_NAME,
            "purposes": sorted(purposes[name]),
            "rated": float(shares[own != UNRATED].sum()),
            "highlights": float(shares[own == 1].sum()),
        }
        for name, own in zip(names, verdicts, strict=True)
    ]
    is_disputed = (verdicts == 1).any(axis=0) & (verdicts == 0).any(axis=0)
    disputes = []
    for number in np.unique(scene[is_disputed]):
        shots = np.flatnonzero(is_disputed & (scene == number))
        shot = int(shots[shares[shots].argmax()])  # the longest speaks for the scene
        sides = {
            side: [people[person]["name"] for person in np.flatnonzero(verdicts[:, shot] == verdict)]
            for side, verdict in (("yes", 1), ("no", 0))
        }
        disputes.append({"shot": shot, "shots": shots.tolist()} | sides)
    kappas = agreements(store, key)
    return {"people": people, "kappa": float(np.mean(kappas)) if kappas else None, "disputes": disputes}
