"""One video as the models see it: a row of features and a label for each shot."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

UNRATED = -1


@dataclass(frozen=True, eq=False)
class Video:
    """Raw features of T >= 1 shots, in order. The model does its own normalising.

    visual: (T, Dv). audio: (T, Da); rows where `has_audio` (T,) is false are never read.
    labels: (T,), 1 for a highlight, 0 for a non-highlight, `UNRATED` for an unlabelled shot.
    """

    visual: NDArray[np.float32]
    audio: NDArray[np.float32]
    has_audio: NDArray[np.bool_]
    labels: NDArray[np.int8]

    def __post_init__(self) -> None:
        if self.visual.ndim != 2 or self.visual.size == 0:
            raise ValueError(f"visual: expected (shots, width), both above 0, got {self.visual.shape}")
        shots = len(self)
        if self.audio.ndim != 2 or len(self.audio) != shots:
            raise ValueError(f"audio: expected shape ({shots}, width), got {self.audio.shape}")
        if self.has_audio.shape != (shots,) or self.has_audio.dtype != bool:
            raise ValueError(f"has_audio: expected ({shots},) bool, got {self.has_audio.shape} {self.has_audio.dtype}")
        if self.labels.shape != (shots,):
            raise ValueError(f"labels: expected shape ({shots},), got {self.labels.shape}")
        if not np.isin(self.labels, (1, 0, UNRATED)).all():
            raise ValueError(f"labels: expected 1, 0 or {UNRATED}, got {np.unique(self.labels).tolist()}")
        if not (np.isfinite(self.visual).all() and np.isfinite(self.audio[self.has_audio]).all()):
            raise ValueError("features: expected finite numbers, got NaN or infinity")

    def __len__(self) -> int:
        return len(self.visual)
