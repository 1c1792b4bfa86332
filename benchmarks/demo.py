"""A control for the demo: trained on shuffled labels, the detector should score at chance.

python -m benchmarks.demo movielights-demo/store
"""

import sys
from dataclasses import replace

import numpy as np

from clc_model.config import PRESETS
from clc_model.metrics import chance_average_precision
from clc_model.training import mean_average_precision, train
from storage.store import Store
from tasks.compute import training_on
from tasks.corpus import load_video, stored_movies


def scores_with_shuffled_labels(store: Store, shuffles: int) -> tuple[np.ndarray, float]:
    """The test films' mAP for each shuffle of the training and validation labels, and chance, in percent."""
    training, validation, test = (
        [load_video(store, movie.video_id) for movie in stored_movies(store) if movie.role == role]
        for role in ("train", "validation", "test")
    )
    scores = []
    for seed in range(shuffles):
        random = np.random.default_rng(seed)
        shuffled = (
            [replace(each, labels=random.permutation(each.labels)) for each in part] for part in (training, validation)
        )
        with training_on("cpu", PRESETS["default"]):
            trained = train(*shuffled, replace(PRESETS["default"], seed=seed))
            scores.append(mean_average_precision(trained.detector, test))
    return 100 * np.array(scores), 100 * float(np.mean([chance_average_precision(each.labels) for each in test]))


if __name__ == "__main__":
    scores, chance = scores_with_shuffled_labels(Store.open(sys.argv[1]), shuffles=30)
    print(f"mAP {scores.mean():.1f}, standard error {scores.std(ddof=1) / len(scores) ** 0.5:.1f}; chance {chance:.1f}")
