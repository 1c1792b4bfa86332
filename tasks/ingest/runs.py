"""Runs of flagged frames."""

import numpy as np
from scipy import ndimage


def runs(flags: np.ndarray) -> np.ndarray:
    """The half-open (start, end) of each run of True, as a (runs, 2) array."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def widen(flags: np.ndarray, frames: int) -> np.ndarray:
    return ndimage.maximum_filter1d(flags, 2 * frames + 1)
