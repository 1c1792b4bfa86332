"""Fits the weights that propose dissolves and wipes, on the tuning footage alone.

python -m benchmarks.transitions_fit CACHE_DIR
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.transition_generator import KINDS, camera_and_light, make_edit, takes_of
from benchmarks.transitions import tiny_frames
from movielights.tasks.ingest.blends import evidence
from movielights.tasks.ingest.likeness import grey


def examples(cache: Path) -> tuple[np.ndarray, np.ndarray]:
    """Each window's measures, and its class: the transition that it fits, "none" outside any, or else ""."""
    footages, random = takes_of("tuning", lambda name: tiny_frames(name, cache)), np.random.default_rng(0)
    blends = [kind for kind in KINDS.values() if kind.join in {"dissolve", "wipe"}]
    [moves] = [kind for kind in KINDS.values() if kind.on_shots is camera_and_light]
    plans = [(replace(kind, is_action=is_action), 4) for kind in blends for is_action in (False, True)] * 4
    plans += [(replace(moves, speed=speed), 0) for speed in (0.4, 1, 1)] * 16
    edits = [(kind.join, make_edit(kind, takes, count, random)) for kind, count in plans for takes in footages]
    clips = [(join, edit.frames, edit.truth) for join, edit in edits]
    rows, classes = [], []
    for join, frames, truth in clips + [("", take, []) for takes in footages for take in takes]:
        middles, steps, measures = evidence(frames, grey(frames))
        names = np.full(len(middles), "none", "U8")
        for start, end in truth:
            off, length = np.abs(middles - (start + end - 1) / 2), end - start
            names[off <= length / 2 + 1] = ""
            names[(off <= length / 6 + 0.5) & (4 * steps > 0.6 * length) & (4 * steps < 1.7 * length)] = join
        rows.append(measures)
        classes.append(names)
    return np.concatenate(rows), np.concatenate(classes)


def logistic_regression(measures: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    signed = measures * np.where(is_positive, 1, -1)[:, None]
    scales = measures.std(axis=0)  # so that the penalty is the same for each measure, and none for the constant

    def loss(weights: np.ndarray) -> float:
        return np.logaddexp(0, -signed @ weights).sum() + np.square(weights * scales).sum() / 2

    return minimize(loss, np.zeros(len(scales))).x


if __name__ == "__main__":
    measures, classes = examples(Path(sys.argv[1]))
    for join in ("dissolve", "wipe"):
        used = np.isin(classes, [join, "none"])
        print(f"{logistic_regression(measures[used], classes[used] == join).round(2).tolist()},")
