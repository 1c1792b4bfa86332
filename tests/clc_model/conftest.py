import numpy as np
import pytest

from movielights.clc_model.video import Video


def synthetic_film(seed, shots=50, *, sound=True):
    """Scenes of five shots, a third of them highlights, with CLIP-like pictures and dB-like sound."""
    random = np.random.default_rng(seed)
    scene = np.arange(shots) // 5
    labels = (random.permutation(scene[-1] + 1) % 3 == 0)[scene]

    def features(width):
        mark = np.random.default_rng(width).normal(size=width)
        setting = random.normal(size=(scene[-1] + 1, width))[scene]
        return (setting + 0.5 * random.normal(size=(shots, width)) + labels[:, None] * mark).astype("f4")

    visual = features(96) + 3
    return Video(
        visual=visual / np.linalg.norm(visual, axis=1, keepdims=True),
        audio=5 * features(64) - 40,
        has_audio=np.full(shots, sound),
        labels=labels.astype(np.int8),
    )


@pytest.fixture(scope="session")
def film():
    return synthetic_film
