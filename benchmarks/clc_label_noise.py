"""Does the cleaner find trailer-like noise put into the training labels of YouTube Highlights?

python benchmarks/clc_label_noise.py [DIR]
"""

from dataclasses import replace

import numpy as np
from clc_data import youtube_highlights
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu

from clc_model.config import PRESETS, variant_of
from clc_model.training import mean_average_precision, train
from clc_model.video import Video
from movielights.youtube_highlights.dataset import Dataset

RUN_CLIPS = 5
WRONGLY_POSITIVE = 0.2
MISSED = 0.2


def with_noise(video: Video, random: np.random.Generator) -> Video:
    """Cut the video into runs, as a film is cut into scenes; mark some wholly, and leave some out wholly."""
    run = (np.arange(len(video)) + random.integers(RUN_CLIPS)) // RUN_CLIPS
    draw = random.random(run[-1] + 1)[run]
    labels = np.select([draw < WRONGLY_POSITIVE, draw > 1 - MISSED], [1, 0], video.labels)
    return replace(video, labels=labels.astype(np.int8))


def roc_auc(quality: NDArray[np.float32], flipped: NDArray[np.bool_]) -> float:
    """The chance that an untouched label has a higher quality than a flipped one."""
    return mannwhitneyu(quality[~flipped], quality[flipped]).statistic / flipped.sum() / (~flipped).sum()


def main() -> None:
    dataset = Dataset.open(youtube_highlights())
    clean, test = [video for videos in dataset.training().values() for video in videos], dataset.test()
    for variant in ("clc", "clc-minus"):
        rows = []
        for seed in range(3):
            random = np.random.default_rng(seed)
            noisy = [with_noise(video, random) for video in clean]
            flipped = np.concatenate([a.labels != b.labels for a, b in zip(clean, noisy, strict=True)])
            detector = train(noisy, [], replace(variant_of(PRESETS["default"], variant), seed=seed)).detector
            # Without a cleaner, label quality falls as the shot's own loss rises, so it ranks as that does.
            quality = np.concatenate([detector.label_quality(video) for video in noisy])
            maps = np.array([mean_average_precision(detector, videos) for videos in test.values()])
            rows.append((flipped.mean(), roc_auc(quality, flipped), 100 * maps.mean()))
        (share, auc, mean), (_, auc_spread, spread) = np.mean(rows, axis=0), np.std(rows, axis=0, ddof=1)
        print(
            f"{variant}: {share:.0%} of labels flipped, found with ROC AUC {auc:.3f} ± {auc_spread:.3f}; "
            f"held-out mAP {mean:.1f} ± {spread:.1f}"
        )


if __name__ == "__main__":
    main()
