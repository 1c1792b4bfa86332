"""A control for the demo: trained on shuffled labels, the detector should know nothing of the true ones.

python -m benchmarks.demo movielights-demo/store

It still scores the shots of a scene alike, and a random order of ten scenes has a higher mean AP than a random
order of fifty shots. So ROC AUC is given too, for which chance is 50 in either case.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.stats import mannwhitneyu

from movielights.clc_model.config import PRESETS
from movielights.clc_model.metrics import average_precision, chance_average_precision
from movielights.clc_model.training import train
from movielights.clc_model.video import Video
from movielights.storage.store import Store
from movielights.tasks.encoders.compute import training_on
from movielights.tasks.learning.corpus import load_video, stored_movies


def videos_of(store: Store, role: str) -> list[Video]:
    return [load_video(store, movie.video_id) for movie in stored_movies(store) if movie.role == role]


def scores_with_shuffled_labels(store: Store, shuffles: int) -> dict[str, np.ndarray]:
    """For each shuffle of the training labels, means over the test films, in percent."""
    training, test, rows = videos_of(store, "train"), videos_of(store, "test"), []
    for seed in range(shuffles):
        random, config = np.random.default_rng(seed), replace(PRESETS["default"], seed=seed)
        with training_on("cpu", config):
            detector = train(
                [replace(each, labels=random.permutation(each.labels)) for each in training], [], config
            ).detector
            rows.append(np.mean([_figures(detector.score(each), each.labels) for each in test], axis=0))
    names = ("ROC AUC", "mAP", "chance mAP")
    return dict(zip(names, 100 * np.transpose(rows), strict=True))


def _figures(scores: np.ndarray, labels: np.ndarray) -> list[float]:
    positives, negatives = scores[labels == 1], scores[labels == 0]
    return [
        mannwhitneyu(positives, negatives).statistic / len(positives) / len(negatives),
        average_precision(scores, labels),
        chance_average_precision(labels),
    ]


if __name__ == "__main__":
    for name, values in scores_with_shuffled_labels(Store.open(sys.argv[1]), shuffles=30).items():
        print(f"{name}: {values.mean():.1f}, standard error {values.std(ddof=1) / len(values) ** 0.5:.1f}")
