"""A stored video's pictures at even steps, and descriptions of them that survive another encode, grade or crop."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from movielights.storage.fingerprints import SHAPE
from movielights.storage.footage import Box, Footage

_STEP_S = 0.1  # about the gap between a film's fingerprints
COARSE = (8, 8)  # frequencies: so few that a view may be a little out
# Two encodes have fingerprints of different frames. Their means over a third of a second differ much less.
_BLUR_S = np.linspace(-0.16, 0.16, 5)
_LEAST_CONTRAST = 3.0  # of 255. Blank frames are the same in every film, so they are no evidence.
_BATCH = 1024  # pictures that are held as floats at once


def _centred(width: float, height: float) -> Box:
    return (0.5 - width / 2, 0.5 - height / 2, 0.5 + width / 2, 0.5 + height / 2)


_SIZES = 0.92 ** np.arange(8)  # down to 4:3 out of 2.39:1, in steps that a coarse spectrum hardly notices
#: The parts of a picture that a copy may show, as (views, 4) boxes. The first is the whole.
VIEWS = np.array(
    [
        *(_centred(size, 1) for size in _SIZES),
        *(_centred(1, size) for size in _SIZES[1:5]),
        *(_centred(size, size) for size in _SIZES[1:4]),
        # Pan and scan: 4:3 out of 16:9, and out of 2.39:1.
        *((left, 0, left + 0.75, 1) for left in np.linspace(0, 0.25, 6)),
        *((left, 0, left + 0.56, 1) for left in np.linspace(0, 0.44, 12)),
    ]
)


@dataclass(frozen=True)
class Signature:
    """`pictures` is (steps, rows, columns) uint8, without borders. `box` is the whole picture's place on them."""

    pictures: np.ndarray
    box: Box = (0, 0, 1, 1)

    @classmethod
    def of(cls, footage: Footage) -> Signature:
        corners = np.reshape(footage.usual_box, (2, 2)) * SHAPE[::-1]
        # A pixel on a border's edge is partly black, so only those that are wholly inside are kept.
        first, last = np.ceil(corners[0]).astype(int), np.floor(corners[1]).astype(int)
        halfway_s = (footage.times_s[:-1] + footage.times_s[1:]) / 2
        frames = np.searchsorted(halfway_s, np.arange(0, footage.edges_s[-1], _STEP_S)[:, None] + _BLUR_S)
        pictures = np.concatenate([_mean_pixels(footage, batch) for batch in _in_batches(frames)])
        pictures = pictures[:, first[1] : last[1], first[0] : last[0]]
        return cls(pictures, tuple(((corners - first) / (last - first)).ravel()))

    def __len__(self) -> int:
        return len(self.pictures)

    @cached_property
    def visible(self) -> np.ndarray:
        """The steps that are not blank."""
        contrast = [each.std(axis=(1, 2), dtype=np.float32) for each in _in_batches(self.pictures)]
        return np.flatnonzero(np.concatenate(contrast) > _LEAST_CONTRAST)

    @property
    def visible_s(self) -> float:
        return len(self.visible) * _STEP_S

    def all_spectra(self, shape: tuple[int, int]) -> np.ndarray:
        return np.concatenate([self.spectra(steps, shape) for steps in _in_batches(np.arange(len(self)))])

    def spectra(self, steps: np.ndarray, shape: tuple[int, int], views: np.ndarray = VIEWS[0]) -> np.ndarray:
        """(..., rows × columns): the lowest frequencies of a cosine transform of each view at each step.

        `steps` (...) and `views` (..., 4) are broadcast. Each term is weighted by its frequency, so that spectra
        compare as the pictures' edges do, and brightness does not count.
        """
        pictures = self.pictures.take(steps, axis=0, mode="clip").astype(np.float32)
        left, top, right, bottom = self.box
        down = _cosines(shape[0], pictures.shape[-2], top + (bottom - top) * views[..., 1::2])
        across = _cosines(shape[1], pictures.shape[-1], left + (right - left) * views[..., 0::2])
        spectra = down @ pictures @ across.mT * np.hypot(*np.indices(shape, np.float32))
        return spectra.reshape(*spectra.shape[:-2], shape[0] * shape[1])


def _mean_pixels(footage: Footage, frames: np.ndarray) -> np.ndarray:
    """The mean picture of each row of (steps, taps) frames."""
    needed, where = np.unique(frames, return_inverse=True)
    taps = frames.shape[1]
    totals = footage.pixels(needed).astype(np.uint8)[where].sum(axis=1, dtype=np.uint16)
    return ((totals + taps // 2) // taps).astype(np.uint8)


def _cosines(count: int, pixels: int, ends: np.ndarray) -> np.ndarray:
    """(..., count, pixels): the integral over each pixel of cosines that span the (..., 2) `ends`.

    The outermost pixels stand in for whatever lies beyond them.
    """
    edges = np.array([-np.inf, *np.arange(1, pixels) / pixels, np.inf])
    start, end = ends[..., :1, None], ends[..., 1:, None]
    along = np.clip((edges - start) / (end - start), 0, 1)
    return np.diff(along * np.sinc(np.arange(count)[:, None] * along)).astype(np.float32)


def _in_batches(items: np.ndarray) -> list[np.ndarray]:
    return np.array_split(items, 1 + len(items) // _BATCH)
