"""Noise learning beside its three rivals on YouTube Highlights, with a fifth of the training videos clean.

python -m benchmarks.clc_noise_learning [DIR]

α is chosen, and the winner decided, on folds of the training videos. The test videos are scored last.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.clc_data import youtube_highlights
from benchmarks.clc_label_noise import with_noise
from movielights.clc_model.config import PRESETS
from movielights.clc_model.metrics import average_precision, bootstrap_interval, chance_average_precision
from movielights.clc_model.training import train
from movielights.clc_model.video import Video
from movielights.youtube_highlights.dataset import ByDomain, Dataset

SEEDS, FOLDS, CLEAN_ONE_IN = range(3), 3, 5
ALPHAS = (0.25, 1.0, 20.0)
RIVALS = ("clean only", "noisy only", "mixed")


class Trial(NamedTuple):
    """One training run. It is scored on a `fold` of the training videos, or with None on the test videos."""

    method: str
    alpha: float
    seed: int
    fold: int | None


def run_trial(training: ByDomain, test: ByDomain, trial: Trial) -> dict[tuple[str, int], float]:
    """The AP of each scored video, by its domain and number. A seed gives every method the same labels."""
    random = np.random.default_rng(trial.seed)
    order = [(domain, int(i)) for domain, videos in training.items() for i in random.permutation(len(videos))]
    spoilt = {(domain, i): with_noise(training[domain][i], random) for domain, i in order}
    if trial.fold is None:
        scored = {(domain, i): video for domain, videos in test.items() for i, video in enumerate(videos)}
    else:
        scored = {(domain, i): training[domain][i] for domain, i in order[trial.fold :: FOLDS]}
        order = [key for key in order if key not in scored]
    clean = [training[domain][i] for domain, i in order[::CLEAN_ONE_IN]]
    noisy = [spoilt[key] for place, key in enumerate(order) if place % CLEAN_ONE_IN]

    config = replace(PRESETS["default"], seed=trial.seed)
    if trial.method == "noise learning":
        trained = train(noisy, [], replace(config, noise_learning=True, alpha=trial.alpha), clean=clean)
    else:
        videos: list[Video] = {"clean only": clean, "noisy only": noisy, "mixed": clean + noisy}[trial.method]
        trained = train(videos, [], config)
    return {key: average_precision(trained.detector.score(video), video.labels) for key, video in scored.items()}


def shares(aps: dict[tuple[str, int], float]) -> NDArray[np.float64]:
    """A figure for each video that has a highlight, weighted so that their mean is the mean over domains."""
    keys = sorted(key for key, ap in aps.items() if not np.isnan(ap))
    _, domain, sizes = np.unique([key[0] for key in keys], return_inverse=True, return_counts=True)
    return 100 * np.array([aps[key] for key in keys]) * sizes.mean() / sizes[domain]


def main() -> None:
    dataset = Dataset.open(youtube_highlights())
    training, test = dataset.training(), dataset.test()

    def measure(method: str, alpha: float, folds: list[int | None]) -> NDArray[np.float64]:
        """(seeds, videos)."""
        runs = [[run_trial(training, test, Trial(method, alpha, seed, fold)) for fold in folds] for seed in SEEDS]
        return np.array([shares({key: ap for aps in run for key, ap in aps.items()}) for run in runs])

    by_alpha = {alpha: measure("noise learning", alpha, [*range(FOLDS)]).mean() for alpha in ALPHAS}
    print("On folds, by α:", ", ".join(f"{alpha:g}: {figure:.1f}" for alpha, figure in by_alpha.items()))
    alpha = max(ALPHAS, key=by_alpha.__getitem__)
    for name, videos, folds in (("Folds", training, [*range(FOLDS)]), ("Test", test, [None])):
        chance = {(d, i): chance_average_precision(v.labels) for d in videos for i, v in enumerate(videos[d])}
        ours = measure("noise learning", alpha, folds)
        print(f"{name}, where chance is {shares(chance).mean():.1f}\n  noise learning, α = {alpha:g}: {_mean(ours)}")
        for rival in RIVALS:
            theirs = measure(rival, 0, folds)
            low, high = bootstrap_interval(lead := (ours - theirs).mean(axis=0))
            print(f"  {rival}: {_mean(theirs)}; noise learning leads by {lead.mean():+.1f} ({low:+.1f} to {high:+.1f})")


def _mean(figures: NDArray[np.float64]) -> str:
    return f"{figures.mean():.1f} ± {figures.mean(axis=1).std(ddof=1):.1f}"


if __name__ == "__main__":
    main()
