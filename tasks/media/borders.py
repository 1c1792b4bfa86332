"""Finding the picture inside black borders."""

from functools import reduce

import numpy as np

from movielights.storage.footage import Box

WHOLE_FRAME: Box = (0.0, 0.0, 1.0, 1.0)
_BLACK = 10  # of 255, leaving room for compression noise
_BLUR = 3  # pixels over which scaling and compression smear a border's edge


def picture_box(frames: list[np.ndarray], previous: Box = WHOLE_FRAME) -> Box:
    """The picture's place in some (height, width, 3) frames of one shot.

    Borders are black in every frame, come in pairs, and end at a straight edge, none of which is true of a
    dark picture. A shot too dark to show the edge keeps the `previous` shot's borders if they are still black.
    """
    brightest = reduce(np.maximum, frames)
    lit = brightest[..., 0].astype(np.uint16) + brightest[..., 1] + brightest[..., 2] > 3 * _BLACK
    height, width = lit.shape
    rows, columns = _border_depth(lit, previous[1]), _border_depth(lit.T, previous[0])
    return (columns / width, rows / height, 1 - columns / width, 1 - rows / height)


def crop(frame: np.ndarray, box: Box) -> np.ndarray:
    height, width = frame.shape[:2]
    left, top, right, bottom = np.round(np.multiply(box, (width, height, width, height))).astype(int)
    return frame[top:bottom, left:right]


def without_borders(frames: np.ndarray) -> np.ndarray:
    """Tiny (frames, height, width, 3) frames, stretched over any borders that they all have.

    Borders stay the same across a cut, which makes it look like less of one. One of a pair may hold subtitles.
    """
    for axis in (1, 2):
        lines = (frames.max(axis=0).max(axis=2) > 2 * _BLACK).swapaxes(0, axis - 1)
        used, size = lines.any(axis=1), len(lines)
        is_full = lines.sum(axis=1) > 0.9 * lines.any(axis=0).sum()
        depth = max(used.argmax(), used[::-1].argmax()) + 1  # the next line is partly border
        sides = (is_full, is_full[::-1])
        if 1 < depth < 0.4 * size and all(side[depth] and not side[: depth - 2].any() for side in sides):
            frames = frames.take(np.linspace(depth, size - 1 - depth, size).round().astype(int), axis)
    return frames


def _border_depth(lit: np.ndarray, previous: float) -> int:
    """How many rows of `lit` are border, at the top and again at the bottom."""
    across = np.flatnonzero(lit.any(axis=0))
    span = max(across[-1] - across[0] + 1 if len(across) else 0, lit.shape[1] / 5)
    shares = lit.sum(axis=1) / span
    sides = (shares[: len(shares) * 2 // 5], shares[::-1][: len(shares) * 2 // 5])

    def is_black(side: np.ndarray, depth: int) -> bool:
        """Subtitles and a logo may stand in a border."""
        inside = side[: max(1, depth - _BLUR)]
        return bool(np.quantile(inside, 0.25) < 0.01 and inside.max() < 0.6)

    edges = [depth for side in sides if (depth := _straight_edge(side))]
    for depth in [*sorted(edges), round(previous * len(shares))]:
        if depth and all(is_black(side, depth) for side in sides):
            return depth
    return 0


def _straight_edge(shares: np.ndarray) -> int:
    """The first row at which black turns at once into a wide and deep picture, or 0."""
    lit = np.convolve(shares >= 0.6, np.ones(4 * _BLUR), "full")[4 * _BLUR - 1 :] == 4 * _BLUR
    depth = int(lit.argmax())
    return depth if depth and shares[max(0, depth - _BLUR)] < 0.1 else 0
