"""How alike two tiny frames are, by measures that light, borders and a little motion do not upset."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # BT.601
_NOISE = 2  # grey levels: what compression leaves in a plain area
_BLACK = 16  # grey levels
_REACH = (3, 4)  # rows and columns that a block may move: a twelfth of the picture's width
_BLOCK = (9, 12)  # large enough that unrelated blocks seldom match by chance


def grey(frames: np.ndarray) -> np.ndarray:
    return frames.astype(np.float32) @ _LUMA


def detail(greys: np.ndarray) -> np.ndarray:
    """Each pixel less the mean of those around it."""
    return greys - ndimage.uniform_filter(greys, 5, axes=(-2, -1))


def likeness(first: np.ndarray, second: np.ndarray) -> float:
    """The correlation of two greys' detail, with each block moved to where it fits best.

    It is 1 for one picture in any light, about 0.3 for unrelated ones, and 0 if either is blank.
    """
    pair = np.stack([first, second])
    rows, columns = (ndimage.minimum_filter1d((pair.max(axis) > _BLACK).all(0), 3) for axis in (2, 1))
    details = detail(pair) * np.outer(rows, columns)
    still, moving = details / np.sqrt(ndimage.uniform_filter(details**2, 5, axes=(1, 2)) + _NOISE**2)
    moved = sliding_window_view(np.pad(moving, [(each, each) for each in _REACH]), still.shape)
    blocks = (-1, len(still) // _BLOCK[0], _BLOCK[0], still.shape[1] // _BLOCK[1], _BLOCK[1])
    fits = np.einsum("sryxc,ryxc->srx", moved.reshape(blocks), still.reshape(blocks[1:]))
    return float(fits.max(axis=0).sum() / (np.linalg.norm(still) * np.linalg.norm(moving) + 1))


def change(pixels: np.ndarray, span: int) -> np.ndarray:
    """For (frames, values), the mean difference to the frame `span` later or the last, in units of their contrast."""
    contrast = np.abs(pixels - pixels.mean(axis=1, keepdims=True)).mean(axis=1) + _NOISE
    later = np.minimum(np.arange(len(pixels)) + span, len(pixels) - 1)
    return np.abs(pixels[later] - pixels).mean(axis=1) * 2 / (contrast + contrast[later])
