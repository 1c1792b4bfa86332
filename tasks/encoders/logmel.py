"""An audio encoder that needs no weights: statistics of the log-mel spectrum."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from movielights.tasks.encoders.protocol import Encoder
from movielights.tasks.media.decode import SAMPLE_RATE

_WINDOW, _HOP, _BANDS = 512, 160, 64  # as in Cnn14 at 16 kHz


class LogMel(Encoder):
    """Per mel band, in dB: the mean level, its spread, its mean change in 10 ms, and its peak."""

    def __init__(self) -> None:
        lowest, highest = np.log1p(np.array([50, 8000]) / 700)
        edges_hz = 700 * np.expm1(np.linspace(lowest, highest, _BANDS + 2))
        bins_hz = fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE)
        triangles = [np.interp(bins_hz, edges_hz[band : band + 3], [0, 1, 0]) for band in range(_BANDS)]
        self._bands = np.array(triangles, np.float32).T
        self._taper = np.hanning(_WINDOW).astype(np.float32)

    def embed(self, pieces: Sequence[np.ndarray]) -> np.ndarray:
        return np.array([self._statistics(piece) for piece in pieces], np.float32)

    def pool(self, means: np.ndarray, peaks: np.ndarray) -> np.ndarray:
        level, square, change = np.split(means[:, : 3 * _BANDS], 3, axis=1)
        return np.hstack([level, np.sqrt(np.maximum(square - level**2, 0)), change, peaks[:, 3 * _BANDS :]])

    def _statistics(self, piece: np.ndarray) -> np.ndarray:
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(piece, _WINDOW // 2, "reflect"), _WINDOW)[::_HOP]
        # einsum, because a matrix product would wake a second pool of threads.
        power = np.einsum("tf,fb->tb", np.abs(fft.rfft(windows * self._taper)) ** 2, self._bands)
        level = 10 * np.log10(power + 1e-10)
        values = np.hstack([level, level**2, np.abs(np.diff(level, axis=0, prepend=level[:1]))])
        return np.append(values.mean(axis=0), level.max(axis=0))
