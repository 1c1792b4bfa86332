from dataclasses import replace

import numpy as np
import pytest

from movielights.clc_model.config import Config
from movielights.clc_model.detector import Detector
from movielights.clc_model.training import mean_average_precision, train

CONFIG = Config(epochs=3, width=8, dropout=0.2, learning_rate=0.01, noise_learning=True, alpha=0.25)


def test_the_second_head_takes_up_what_the_noisy_labels_get_wrong(film, tmp_path):
    """The noisy labels are the very opposite of the truth, and twice as many as the clean."""
    noisy = [replace(video, labels=1 - video.labels) for video in map(film, range(10))]
    clean, test = [*map(film, range(10, 15))], [*map(film, range(20, 24))]
    mixed = train(noisy + clean, [], replace(CONFIG, noise_learning=False)).detector
    detector = train(noisy, [], CONFIG, clean=clean).detector
    assert mean_average_precision(mixed, test) < 0.5 and mean_average_precision(detector, test) > 0.8

    before = detector.score(test[0])
    detector.network.joint.head.residual.weight.fill_(9)
    (tmp_path / "model").write_bytes(detector.to_bytes())
    assert np.array_equal(Detector.load(tmp_path / "model").score(test[0]), before)


def test_clean_videos_are_never_passed_over(film):
    with pytest.raises(ValueError, match="expected clean videos with noise learning and none without"):
        train([film(0)], [], Config(), clean=[film(1)])
