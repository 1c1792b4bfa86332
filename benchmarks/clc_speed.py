"""Time and memory of the default preset at the paper's scale, on synthetic CLIP- and PANN-sized features.

python -m benchmarks.clc_speed [--device cuda]
"""

import argparse
import resource
import sys
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from movielights.clc_model.config import PRESETS
from movielights.clc_model.training import train
from movielights.clc_model.video import Video
from movielights.tasks.encoders.compute import choose_devices

FILMS, VALIDATION_FILMS, SHOTS, SCENE_SHOTS = 144, 15, 1850, 9
NOISE = np.random.default_rng(0).standard_normal((4000, 512 + 2048), dtype=np.float32)


def film(seed: int, shots: int) -> Video:
    """Scenes of nine shots, 35% of them positive and faintly marked in their features."""
    random = np.random.default_rng(seed)
    scene = np.arange(shots) // SCENE_SHOTS
    labels = (random.random(scene[-1] + 1) < 0.35)[scene]
    features = NOISE[random.integers(len(NOISE), size=shots)]
    features[labels, ::16] += 0.1
    return Video(features[:, :512], features[:, 512:], np.ones(shots, dtype=bool), labels.astype(np.int8))


class Films(Sequence[Video]):
    """Made anew on each access, as films are read anew from the store."""

    def __init__(self, seeds: range) -> None:
        self.seeds = seeds

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, index: Any) -> Any:
        return film(self.seeds[index], SHOTS)


def main(device: str) -> None:
    config = PRESETS["default"]
    start = time.perf_counter()
    trained = train(Films(range(FILMS)), Films(range(FILMS, FILMS + VALIDATION_FILMS)), config, device=device)
    training_s = time.perf_counter() - start
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"Training on {FILMS} films of {SHOTS} shots, {config.epochs} epochs, "
        f"on {device} with {torch.get_num_threads()} threads: "
        f"{training_s:.0f} s, peak memory {peak_bytes / 1e9:.2f} GB"
    )
    unseen = film(FILMS + VALIDATION_FILMS, 2000)
    start = time.perf_counter()
    trained.detector.score(unseen)
    print(f"Scoring a film of {len(unseen)} shots: {time.perf_counter() - start:.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    main(str(choose_devices(parser.parse_args().device)[0]))
