"""Cross-validation of the default preset on the training videos of YouTube Highlights. Reads no test video.

python -m benchmarks.clc_folds [DIR]
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from benchmarks.clc_data import youtube_highlights
from movielights.clc_model.config import PRESETS, Config, variant_of
from movielights.youtube_highlights.dataset import ByDomain, Dataset
from movielights.youtube_highlights.protocol import domain_curves

FOLDS = 4
EPOCHS = 24


def cross_validate(videos: ByDomain, config: Config) -> NDArray[np.float64]:
    """mAP after each epoch, averaged over domains and folds. Each fold takes a share of every domain."""
    random = np.random.default_rng(config.seed)
    shuffled = {domain: [some[i] for i in random.permutation(len(some))] for domain, some in videos.items()}
    curves = []
    for fold in range(FOLDS):
        held_out = {domain: some[fold::FOLDS] for domain, some in shuffled.items()}
        rest = [video for some in shuffled.values() for i, video in enumerate(some) if i % FOLDS != fold]
        curves.append(domain_curves(rest, held_out, config))
    return np.mean(curves, axis=(0, 1))


def main() -> None:
    videos = Dataset.open(youtube_highlights()).training()
    print(f"{'epoch':10}", *(f"{epoch:4}" for epoch in range(2, EPOCHS + 1, 2)))
    for variant in ("clc", "clc-minus"):
        curve = cross_validate(videos, replace(variant_of(PRESETS["default"], variant), epochs=EPOCHS))
        print(f"{variant:10}", *(f"{value:4.1f}" for value in curve[1::2]))


if __name__ == "__main__":
    main()
