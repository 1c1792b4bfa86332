"""Score scene segmentation against scenes that people marked, and fit its settings.

    TEST_DATA_DIR=DIR python -m benchmarks.scenes [--store PATH]

The scene files hold frame numbers and no rate. 25 frames/s is assumed, which changes nothing: the method and
the score use only ratios of durations.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.stats import mannwhitneyu

from benchmarks.harness import test_data
from movielights.storage.shots import shot_edges_s, shot_embeddings
from movielights.storage.store import Store, as_matrix
from movielights.tasks.labelling.scenes import WEIGHTS, Runs, find_scenes
from movielights.tasks.labelling.tilings import MAX_SHOTS, best_tiling, scene_probabilities

ASSUMED_RATE = 25
TEST_FILM = "ovsd-big-buck-bunny"
TEST_FILM_RATE = 24
CHANGE_POINT_PENALTIES = (1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0)
RIDGE = 0.01
#: Each edit gives the shots to show in place of a scene's.
EDITS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "every second shot dropped": lambda shots: shots[::2],
    "each shot shown twice": lambda shots: np.repeat(shots, 2),
    "each scene's shots shown twice": lambda shots: np.tile(shots, 2),
}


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

    def edited(self, edit: Callable[[np.ndarray], np.ndarray]) -> MarkedFilm:
        """Return the film with one of the `EDITS` made to each scene."""
        scenes = [edit(shots) for shots in np.split(np.arange(len(self.features)), self.true_firsts()[1:])]
        shots = np.concatenate(scenes)
        edges_s = np.append(0, np.diff(self.edges_s)[shots].cumsum())
        cuts_s = edges_s[np.cumsum([0, *map(len, scenes)])]
        return MarkedFilm(self.name, self.features[shots], edges_s, np.column_stack([cuts_s[:-1], cuts_s[1:]]))

    @cached_property
    def runs(self) -> Runs:
        return Runs.of(self.features, np.diff(self.edges_s))

    @cached_property
    def by_penalty(self) -> list[float]:
        """The mean IoU of change-point search at each of the `CHANGE_POINT_PENALTIES`."""
        return [self.score(change_points(self.features, penalty)) for penalty in CHANGE_POINT_PENALTIES]


def change_points(features: np.ndarray, penalty: float) -> np.ndarray:
    """Return the first shots that minimise squared error on centred, unit-length features, plus penalties."""
    centred = features - features.mean(axis=0)
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    sums = np.pad(unit.cumsum(axis=0), ((1, 0), (0, 0)))
    products, (first, extent) = sums @ sums.T, np.indices((len(unit), len(unit)))
    end = np.minimum(first + extent + 1, len(unit))
    return best_tiling(
        (products[end, end] - 2 * products[first, end] + products[first, first]) / (end - first) - penalty
    )


def fit(films: Sequence[MarkedFilm]) -> np.ndarray:
    """Return the weights under which the true scenes are most likely.

    A film's log-likelihood is divided by the root of its scene count, so that long films do not dominate.
    """
    examples = []
    for film in films:
        shots = film.runs.shots
        firsts = np.union1d(np.searchsorted(shots, film.true_firsts()), len(shots))
        observed = film.runs.terms[firsts[:-1], np.minimum(np.diff(firsts), MAX_SHOTS) - 1]
        examples.append((film.runs, observed, len(observed) ** -0.5))
    # The search takes far fewer steps where the terms are uncorrelated.
    basis = np.linalg.inv(np.linalg.cholesky(sum(share * seen.T @ seen for _, seen, share in examples))).T

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = basis @ point
        value, gradient = RIDGE * weights @ weights, 2 * RIDGE * weights
        for runs, observed, share in examples:
            probabilities, log_normaliser = scene_probabilities(runs.scores(weights))
            value += share * (log_normaliser - observed.sum(axis=0) @ weights)
            gradient += share * (np.tensordot(probabilities, runs.terms) - observed.sum(axis=0))
        return value, basis.T @ gradient

    start = np.linalg.solve(basis, WEIGHTS)  # the loss is convex, so the start decides only how long it takes
    return basis @ minimize(loss, start, jac=True, method="L-BFGS-B", options={"gtol": 0.01}).x


def held_out(training: Sequence[MarkedFilm], films: Sequence[MarkedFilm]) -> np.ndarray:
    """Return the mean IoU and the ratio of found to true scenes, by change points and by us: (films, 4)."""
    training = [film for film in training if film.name != TEST_FILM]
    penalty = CHANGE_POINT_PENALTIES[np.mean([film.by_penalty for film in training], axis=0).argmax()]
    weights, rows = fit(training), []
    for film in films:
        found = change_points(film.features, penalty), find_scenes(film.features, np.diff(film.edges_s), weights)
        rows.append([figure for firsts in found for figure in (film.score(firsts), len(firsts) / len(film.scenes_s))])
    return np.array(rows)


def report_held_out(films: Sequence[MarkedFilm]) -> None:
    """Print scores for which the weights were fitted without the scored film, and without the test film."""

    def show(name: str, rows: np.ndarray) -> None:
        ious, ratios = rows[:, ::2].mean(axis=0), rows[:, 1::2]
        figures = zip(ious, np.median(ratios, axis=0), np.median(abs(ratios - 1), axis=0), strict=True)
        print(f"{name:32}" + "".join(f"{iou:12.3f}{ratio:7.2f}{error:6.0%}" for iou, ratio, error in figures))

    print("Mean IoU, and the median film's ratio of found to true scenes and its error")
    print(f"{'':32}{'change points':>25}{'MovieLights':>25}")
    rows = []
    for film in films:
        others = [other for other in films if other is not film]
        rows.append(held_out(others, [film, *map(film.edited, EDITS.values())]))
        show(film.name, rows[-1][:1])
    for name, each in zip(["each film left out", *EDITS], np.swapaxes(rows, 0, 1), strict=True):
        show(name, each)
    ovsd, bbc = ([film for film in films if film.name.startswith(source)] for source in ("ovsd", "bbc"))
    show("fitted on OVSD, scored on BBC", held_out(ovsd, bbc))
    show("fitted on BBC, scored on OVSD", held_out(bbc, ovsd))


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


def report_fades(paths: Sequence[Path]) -> None:
    """Print how often a scene starts at a gradual transition, which leaves frames between two shots, and at a cut."""
    gradual, starts = [], []
    for path in paths:
        shots = np.load(path)["shots"]
        gradual += list(shots[1:, 0] - shots[:-1, 1] > 1)
        starts += list(np.isin(np.arange(1, len(shots)), MarkedFilm.read(path).true_firsts()))
    for name, chosen in {"fades and dissolves": np.array(gradual), "cuts": ~np.array(gradual)}.items():
        print(f"{np.array(starts)[chosen].sum()} of {chosen.sum()} {name} start a scene")


def stored_film(store: Store, scene_files: Path) -> tuple[str, MarkedFilm]:
    """Return the id of a store's *Big Buck Bunny*, and its shots and embeddings with the true scenes."""
    videos = store.videos().items()
    ids = [key for key, row in videos if row["kind"] == "movie" and row["title"].startswith("Big Buck Bunny")]
    if len(ids) != 1:
        raise SystemExit(f"expected one film titled Big Buck Bunny in {store.path}, found {len(ids)}")
    scenes_s = MarkedFilm.read(scene_files / f"{TEST_FILM}.npz", TEST_FILM_RATE).scenes_s
    return ids[0], MarkedFilm(TEST_FILM, shot_embeddings(store, ids[0]), shot_edges_s(store, ids[0]), scenes_s)


def score_store(path: Path, scene_files: Path) -> float:
    """Return the mean IoU of the scenes that a store holds for *Big Buck Bunny*."""
    key, film = stored_film(store := Store(path), scene_files)
    return film.score(np.searchsorted(film.edges_s, store.read("scenes", key)["start_s"].to_numpy()))


def report_store(store: Store, scene_files: Path) -> None:
    """Print the score on the pipeline's own shots and embeddings, and what its sound would add."""
    key, film = stored_film(store, scene_files)
    print(
        f"Big Buck Bunny: {len(film.scenes_s)} scenes, and mean IoU {score_store(store.path, scene_files):.3f} stored"
    )
    sound = as_matrix(store.read("audio_features", key)["embedding"]).astype(np.float64)
    sound = (sound - sound.mean(axis=0)) / (sound.std(axis=0) + 1e-6)
    sound *= np.linalg.norm(film.features - film.features.mean(axis=0)) / np.linalg.norm(sound)
    starts = np.isin(np.arange(1, len(sound)), film.true_firsts())
    spaces = {"picture": film.features, "sound": sound, "both": np.hstack([film.features, sound])}
    for name, features in spaces.items():
        firsts, change = find_scenes(features, np.diff(film.edges_s)), np.linalg.norm(np.diff(features, axis=0), axis=1)
        auc = mannwhitneyu(change[starts], change[~starts]).statistic / starts.sum() / (~starts).sum()
        print(f"{name}: {len(firsts)} scenes, mean IoU {film.score(firsts):.3f}; AUC of the change at a cut {auc:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Score scene segmentation and fit its weights.")
    parser.add_argument("--store", type=Path, help="score only this store's Big Buck Bunny")
    store, scene_files = parser.parse_args().store, test_data() / "data" / "scenes"
    if not (scene_files / f"{TEST_FILM}.npz").is_file():
        raise SystemExit(f"expected {TEST_FILM}.npz and the other scene files in {scene_files}")
    if store is not None:
        report_store(Store.open(store), scene_files)
        return

    films = [MarkedFilm.read(path) for path in sorted(scene_files.glob("*.npz"))]
    training = [film for film in films if film.name != TEST_FILM]
    print(f"fitted:  WEIGHTS = {tuple(fit(training).round(2).tolist())}\nshipped: WEIGHTS = {WEIGHTS}\n")
    report_held_out(films)
    print(f"\nShipped weights on the {len(training)} films that they were fitted to, by feature space")
    report_carry_over(training)
    print()
    report_fades(sorted(scene_files.glob("*.npz")))
    report_speed()


if __name__ == "__main__":
    main()
