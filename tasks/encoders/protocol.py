"""What a picture or sound encoder does."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np


class Encoder(Protocol):
    def embed(self, items: Sequence[Any]) -> np.ndarray:
        """(items, width) float32, of PIL pictures or of pieces of mono 16 kHz sound. Threads may call it at once."""

    def pool(self, means: np.ndarray, peaks: np.ndarray) -> np.ndarray:
        """Each shot's embedding, from the mean and the maximum of `embed` over the pieces of its sound."""
        return means
