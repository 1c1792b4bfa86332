"""Score scene segmentation against scenes that people marked, and fit its settings.

    TEST_DATA_DIR=DIR python -m benchmarks.scenes [--store PATH]

The scene files hold frame numbers and no rate. 25 frames/s is assumed, which changes nothing: the method and
the score use only ratios of durations.
"""

import argparse
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from scipy.optimize import minimize

from movielights.tasks.labelling.scenes import (
    SCENE_COST,
    WEIGHTS,
    best_tiling,
    expected_overlaps,
    find_scenes,
    scene_probabilities,
    scene_terms,
)

ASSUMED_RATE = 25
TEST_FILM = "ovsd-big-buck-bunny"
TEST_FILM_RATE = 24
SCENE_COSTS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4)
CHANGE_POINT_PENALTIES = (1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0)
RIDGE = 0.01


def mean_iou(true: np.ndarray, predicted: np.ndarray) -> float:
    """Return each interval's best IoU with the other set, averaged per set and then over the two sets.

    Both are (intervals, 2): half-open start and end, in the same unit. The range is 0 to 1, higher is better.
    """
    shared = np.minimum(true[:, 1:], predicted[:, 1]) - np.maximum(true[:, :1], predicted[:, 0])
    spanned = np.maximum(true[:, 1:], predicted[:, 1]) - np.minimum(true[:, :1], predicted[:, 0])
    iou = np.maximum(shared, 0) / spanned
    return float(iou.max(axis=1).mean() + iou.max(axis=0).mean()) / 2


@dataclass(frozen=True)
class MarkedFilm:
    """A film's features (shots, D), shot edges (shots + 1,) and true scenes (scenes, 2)."""

    name: str
    features: np.ndarray
    edges_s: np.ndarray
    scenes_s: np.ndarray

    @classmethod
    def read(cls, path: Path, rate: float = ASSUMED_RATE) -> MarkedFilm:
        """Read one scene file. Frames between two shots go to the earlier one."""
        with np.load(path) as data:
            edges = np.append(data["shots"][:, 0], data["shots"][-1, 1] + 1)
            scenes = data["scenes"] + np.array([0, 1])
            return cls(path.stem, data["features"].astype(np.float64), edges / rate, scenes / rate)

    def true_firsts(self) -> np.ndarray:
        """Return each true scene's first shot, (scenes,). A shot belongs to the scene of its middle."""
        middles_s = (self.edges_s[:-1] + self.edges_s[1:]) / 2
        scene = np.searchsorted(self.scenes_s[:, 0], middles_s, side="right")
        return np.flatnonzero(np.diff(scene, prepend=-1))

    def score(self, firsts: np.ndarray) -> float:
        """Return the mean IoU of the scenes that start at the shots `firsts`."""
        cuts_s = np.append(self.edges_s[firsts], self.edges_s[-1])
        return mean_iou(self.scenes_s, np.column_stack([cuts_s[:-1], cuts_s[1:]]))


def change_points(features: np.ndarray, penalty: float) -> np.ndarray:
    """Return the first shots that minimise squared error on centred, unit-length features, plus penalties."""
    centred = features - features.mean(axis=0)
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    gains = np.full((len(unit), len(unit)), -np.inf)
    for first in range(len(unit)):
        sums = unit[first:].cumsum(axis=0)
        gains[first, : len(sums)] = (sums**2).sum(axis=1) / np.arange(1, len(sums) + 1)
    return best_tiling(gains - penalty)


def fit_weights(films: Sequence[MarkedFilm]) -> np.ndarray:
    """Return the weights, (6,), under which the true scenes are most likely.

    A film's log-likelihood is divided by the root of its scene count, so that long films do not dominate.
    """
    examples = []
    for film in films:
        terms, firsts = scene_terms(film.features, film.edges_s), film.true_firsts()
        observed = terms[firsts, np.diff(firsts, append=len(terms)) - 1].sum(axis=0)
        examples.append((terms, observed, len(firsts) ** -0.5))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = RIDGE * weights @ weights, 2 * RIDGE * weights
        for terms, observed, share in examples:
            probabilities, log_normaliser = scene_probabilities(terms @ weights)
            value += share * (log_normaliser - observed @ weights)
            gradient += share * (np.tensordot(probabilities, terms) - observed)
        return value, gradient

    return minimize(loss, np.zeros(len(WEIGHTS)), jac=True, method="BFGS", options={"gtol": 0.01}).x


def scores_by_cost(film: MarkedFilm, weights: np.ndarray) -> list[float]:
    """Return the film's mean IoU at each of `SCENE_COSTS`."""
    overlaps = expected_overlaps(scene_terms(film.features, film.edges_s) @ weights, film.edges_s)
    return [film.score(best_tiling(overlaps - cost)) for cost in SCENE_COSTS]


def fit(films: Sequence[MarkedFilm]) -> tuple[np.ndarray, float]:
    """Return the weights and the scene cost that suit `films` best."""
    weights = fit_weights(films)
    return weights, SCENE_COSTS[np.mean([scores_by_cost(film, weights) for film in films], axis=0).argmax()]


def report_held_out(films: Sequence[MarkedFilm]) -> None:
    """Print each film's scores, with all settings chosen without that film and without the test film."""
    by_penalty = np.array(
        [[film.score(change_points(film.features, p)) for p in CHANGE_POINT_PENALTIES] for film in films]
    )
    print(f"{'film left out':30}{'every 9':>14}{'change points':>14}{'likeliest':>14}{'MovieLights':>14}")
    rows = []
    for index, film in enumerate(films):
        others = [i for i, other in enumerate(films) if other.name not in (film.name, TEST_FILM)]
        weights, cost = fit([films[i] for i in others])
        scores = scene_terms(film.features, film.edges_s) @ weights
        row = (
            film.score(np.arange(0, len(scores), 9)),
            by_penalty[index, by_penalty[others].mean(axis=0).argmax()],
            film.score(best_tiling(scores)),
            film.score(best_tiling(expected_overlaps(scores, film.edges_s) - cost)),
        )
        rows.append(row)
        print(f"{film.name:30}" + "".join(f"{value:14.3f}" for value in row), flush=True)
    print(f"{'mean':30}" + "".join(f"{value:14.3f}" for value in np.mean(rows, axis=0)))


def report_carry_over(films: Sequence[MarkedFilm]) -> None:
    """Print the shipped settings' mean IoU after the features are moved to other spaces."""
    rng = np.random.default_rng(0)

    def spread(x: np.ndarray) -> float:
        return float(np.sqrt(x.var(axis=0).mean()))

    transforms: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "unchanged": lambda x: x,
        "random projection to 64": lambda x: x @ rng.normal(size=(x.shape[1], 64)),
        "common component, 3 x spread": lambda x: x + 3 * spread(x) * rng.normal(size=x.shape[1]),
        "noise, 1 x spread": lambda x: x + spread(x) * rng.normal(size=x.shape),
        "centred": lambda x: x - x.mean(axis=0),
        "square root": np.sqrt,
        "one bit a dimension": lambda x: np.where(x > np.median(x, axis=0), 1.0, -1.0),
    }
    for name, transform in transforms.items():
        scores = [film.score(find_scenes(transform(film.features), np.diff(film.edges_s))) for film in films]
        print(f"{name:30}{np.mean(scores):14.3f}")


def report_speed() -> None:
    """Print the processor time that random films of two lengths take."""
    rng = np.random.default_rng(0)
    for shots in (2_000, 20_000):
        features, durations_s = rng.normal(size=(shots, 512)), rng.uniform(1, 6, shots)
        started_s = time.process_time()
        find_scenes(features, durations_s)
        print(f"{shots} shots: {time.process_time() - started_s:.1f} s")


def score_store(store: Path, scene_files: Path) -> float:
    """Return the mean IoU of the scenes that a store holds for *Big Buck Bunny*."""
    videos = [row for path in (store / "videos").glob("*.parquet") for row in pq.read_table(path).to_pylist()]
    ids = [v["video_id"] for v in videos if v["kind"] == "movie" and v["title"].startswith("Big Buck Bunny")]
    if len(ids) != 1:
        raise SystemExit(f"expected one film titled Big Buck Bunny in {store}, found {len(ids)}")
    scenes = pq.read_table(store / "scenes" / f"{ids[0]}.parquet")
    predicted_s = np.column_stack([scenes["start_s"].to_numpy(), scenes["end_s"].to_numpy()])
    return mean_iou(MarkedFilm.read(scene_files / f"{TEST_FILM}.npz", TEST_FILM_RATE).scenes_s, predicted_s)


def main() -> None:
    parser = argparse.ArgumentParser(description="Score scene segmentation and fit its settings.")
    parser.add_argument("--store", type=Path, help="score only this store's scenes for Big Buck Bunny")
    store = parser.parse_args().store
    if not os.environ.get("TEST_DATA_DIR"):
        print("Skipped: set TEST_DATA_DIR to the folder that holds data/scenes/.")
        return
    scene_files = Path(os.environ["TEST_DATA_DIR"]) / "data" / "scenes"
    if not (scene_files / f"{TEST_FILM}.npz").is_file():
        raise SystemExit(f"expected {TEST_FILM}.npz and the other scene files in {scene_files}")
    if store is not None:
        print(f"Big Buck Bunny, the store's scenes: mean IoU {score_store(store, scene_files):.3f}")
        return

    films = [MarkedFilm.read(path) for path in sorted(scene_files.glob("*.npz"))]
    training = [film for film in films if film.name != TEST_FILM]
    weights, cost = fit(training)
    print(f"fitted:  WEIGHTS = {tuple(weights.round(2).tolist())}, SCENE_COST = {cost}")
    print(f"shipped: WEIGHTS = {WEIGHTS}, SCENE_COST = {SCENE_COST}\n")
    report_held_out(films)
    print(f"\nShipped settings on the {len(training)} films that they were fitted to, by feature space")
    report_carry_over(training)
    print()
    report_speed()


if __name__ == "__main__":
    main()
