"""Post-processing of a score curve."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from movielights.clc_model.config import Config


def radius_for(shots: int, config: Config) -> int:
    """The median filter's radius (the paper's k), reduced in proportion for a short video."""
    if config.shots_per_radius is None:
        return config.median_radius
    return min(config.median_radius, shots // config.shots_per_radius)


def median_filter(scores: NDArray[np.float32], radius: int) -> NDArray[np.float32]:
    """Equation 16: the median of 2k + 1 shots, k being `radius`. The first and last k keep their scores."""
    smoothed = scores.copy()
    if 0 < 2 * radius < len(scores):
        smoothed[radius:-radius] = np.median(sliding_window_view(scores, 2 * radius + 1), axis=1)
    return smoothed
