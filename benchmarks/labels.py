"""How right Big Buck Bunny's labels are, beside those of the nearest CLIP frame at its best threshold.

    python -m benchmarks.labels WORK_DIR

The truth is each scene that people marked (OVSD) and that holds a shot of the official trailer.
"""

import csv
import sys
from pathlib import Path

import numpy as np

from benchmarks.harness import build, footage, ids_by_path, test_data
from benchmarks.nearest_frame import nearest_frames
from movielights.storage.shots import shot_edges_s
from movielights.tasks.labelling.labels import trailer_labels

RATE = 24


def widened(times_s: list[float], starts_s: np.ndarray, at_s: np.ndarray) -> np.ndarray:
    """For each of `at_s`, whether its scene holds one of the times."""
    return np.isin(np.searchsorted(starts_s, at_s, "right"), np.searchsorted(starts_s, times_s, "right"))


def f1(found: np.ndarray, truth: np.ndarray) -> float:
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def main(work: Path) -> None:
    store = build(test_data() / "films", work / "real-store")
    film, trailer = (ids_by_path(store)[footage()[name].resolve()] for name in ("bunny", "bunny trailer"))
    edges_s, scene_starts_s = shot_edges_s(store, film), store.read("scenes", film)["start_s"].to_numpy()
    at_s = np.arange(0.5 / RATE, edges_s[-1], 1 / RATE)

    with (test_data() / "data/trailer-matches.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if "Bunny" in row["film"] and row["movie_shot_start_s"]]
    shown_s = [(float(row["movie_shot_start_s"]) + float(row["movie_shot_end_s"])) / 2 for row in rows]
    marked_s = np.load(test_data() / "data/scenes/ovsd-big-buck-bunny.npz")["scenes"][:, 0] / RATE
    truth = widened(shown_s, marked_s, at_s)

    ours = np.asarray(trailer_labels(store, film))[np.searchsorted(edges_s, at_s) - 1] == 1
    nearest = nearest_frames(store, trailer, footage()["bunny"], work)
    baselines = [
        f1(widened([time_s for *_, time_s, cosine in nearest if cosine >= threshold], scene_starts_s, at_s), truth)
        for threshold in np.arange(0.5, 1, 0.005)
    ]
    print(f"MovieLights: F1 {f1(ours, truth):.3f}")
    print(f"True matches, with our scenes: F1 {f1(widened(shown_s, scene_starts_s, at_s), truth):.3f}")
    print(f"Nearest frame, with our scenes: F1 {baselines[0]:.3f}, and {max(baselines):.3f} at its best threshold")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
