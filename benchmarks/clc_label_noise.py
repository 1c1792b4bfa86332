"""Does the cleaner find trailer-like noise put into the training labels of YouTube Highlights?

python -m benchmarks.clc_label_noise [DIR]
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu

from benchmarks.clc_data import youtube_highlights
from movielights.clc_model.config import PRESETS, variant_of
from movielights.clc_model.quality import at_base_rate, label_probability
from movielights.clc_model.training import mean_average_precision, train
from movielights.clc_model.video import Video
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


def share_alone(video: Video) -> NDArray[np.float32]:
    """Label quality with no model: every shot is as likely a highlight as any other of its video."""
    undecided = np.full(len(video), 0.5, dtype=np.float32)
    return label_probability(at_base_rate(undecided, video.labels), video.labels)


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
            judges = {
                "label quality": [detector.label_quality(video) for video in noisy],
                "loss of the score": [label_probability(detector.score(v), v.labels) for v in noisy],
                "share of positives alone": [share_alone(video) for video in noisy],
            }
            maps = np.array([mean_average_precision(detector, videos) for videos in test.values()])
            aucs = {f"ROC AUC, {name}": roc_auc(np.concatenate(q), flipped) for name, q in judges.items()}
            rows.append({"flipped": flipped.mean(), **aucs, "held-out mAP": 100 * maps.mean()})
        for name in rows[0]:
            values = [row[name] for row in rows]
            print(f"{variant}: {name} {np.mean(values):.3f} ± {np.std(values, ddof=1):.3f}")


if __name__ == "__main__":
    main()
