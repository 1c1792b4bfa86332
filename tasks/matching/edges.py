"""Compare fingerprints by their edge maps, which are robust to colour grading, fades and overlaid text.

Edges are sampled on a grid over the film's frame. A *view* is the crop of that frame which the trailer shows:
(centre x, centre y, width, height) in fractions of the frame, with a negative width for a mirror image.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from movielights.storage.fingerprints import SHAPE
from movielights.tasks.matching.panes import Pane
from movielights.tasks.media.borders import Box

_OWN_BLUR = 0.4  # Gaussian sigma, in pixels, that a fingerprint is assumed to have already from downscaling
_NOISE = 0.15  # grey levels per pixel; added when normalising gradients, so that noise in flat areas stays small
_MOVES = np.array(list(product((0, -1, 1), repeat=3)))


@dataclass(frozen=True)
class Grid:
    """Edges are sampled every `step` film pixels, after a Gaussian blur with these sigmas across and down."""

    step: int
    blurs: tuple[float, float]


_LEAST_VARIANCE = 0.3  # of a kernel, in pixels; a narrower one gives no slope
#: Retrieval needs speed and tolerance of shifts; alignment, precision.
COARSE, FINE = Grid(2, (1.3, 1.3)), Grid(1, (0.65, 0.65))


class Lens:
    """Computes the edge map of a frame's pane, resampled onto the film's grid, for each of several views."""

    def __init__(self, views: np.ndarray, pane: Pane, film_box: Box, grid: Grid) -> None:
        self.views, box = views, pane.box
        self._smooth_x, self._slope_x, inside_x = _kernels(
            views[:, 0::2], box[0::2], (0, 0), film_box[0::2], SHAPE[1], grid.step, grid.blurs[0]
        )
        self._smooth_y, self._slope_y, inside_y = _kernels(
            views[:, 1::2], box[1::2], pane.hidden, film_box[1::2], SHAPE[0], grid.step, grid.blurs[1]
        )
        #: (views, points): 1 at the points of the grid that both pictures cover.
        self.masks = (inside_y[:, :, None] & inside_x[:, None, :]).reshape(len(views), -1).astype(np.float32)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """(frames, 27, 48) to (frames, views, 2, points): gradients, softly normalised so that direction dominates."""
        return self._edges(pixels[:, None])

    def in_turn(self, pixels: np.ndarray) -> np.ndarray:
        """As for one frame, but with a frame for each view, or any number for one: (1, frames, 2, points)."""
        return self._edges(pixels[None])

    def _edges(self, frames: np.ndarray) -> np.ndarray:
        across = self._smooth_y @ frames @ self._slope_x.transpose(0, 2, 1)
        down = self._slope_y @ frames @ self._smooth_x.transpose(0, 2, 1)
        gradients = np.stack([across, down], axis=2).reshape(*across.shape[:2], 2, -1)
        lengths = np.sqrt(np.einsum("fvcp,fvcp->fvp", gradients, gradients))
        typical = np.square(np.sqrt(lengths).sum(axis=2) / np.maximum(self.masks.sum(axis=1), 1))
        gradients /= (lengths + typical[..., None] + _NOISE)[:, :, None]
        return gradients


def film_edges(pixels: np.ndarray, box: Box, grid: Grid) -> np.ndarray:
    """The edge maps of uncropped frames: (frames, 2, points)."""
    return _film_lens(box, grid)(pixels)[:, 0]


@lru_cache(maxsize=64)
def _film_lens(box: Box, grid: Grid) -> Lens:
    return Lens(view_of(box)[None], Pane(box), box, grid)


def finest_grid(view: np.ndarray, pane: Pane) -> Grid:
    """A pane that has fewer pixels than the part of the film that it shows is compared with a film as blurred."""
    blurs = np.sqrt(_LEAST_VARIANCE + _OWN_BLUR**2) * np.abs(view[2:]) / view_of(pane.box)[2:]
    across, down = np.maximum(
        np.round(blurs * 4) / 4 - 0.1, FINE.blurs
    ).tolist()  # rounded, for the film's cached lenses
    return Grid(1, (across, down))


def view_of(box: Box) -> np.ndarray:
    left, top, right, bottom = box
    return np.array([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top])


def similarity(trailer: np.ndarray, masks: np.ndarray, film: np.ndarray) -> np.ndarray:
    """Masked cosine similarity of a `Lens` output and film edge maps: (frames, views, film frames)."""
    flat = trailer.reshape(*trailer.shape[:2], -1)
    products = (flat.reshape(-1, flat.shape[2]) @ film.reshape(len(film), -1).T).reshape(*flat.shape[:2], -1)
    energies = np.einsum("fvp,fvp->fv", flat, flat)[..., None] * (masks @ np.einsum("fcp,fcp->pf", film, film))
    return products / np.sqrt(energies + 1)


def refine(
    view: np.ndarray, pixels: np.ndarray, film_pixels: np.ndarray, pane: Pane, film_box: Box, steps: tuple[float, ...]
) -> tuple[np.ndarray, float]:
    """Local search for the shift and zoom that best align two frames, and their likeness. `steps` are film pixels."""
    edges = film_edges(film_pixels, film_box, grid := finest_grid(view, pane))
    for step in steps:
        zoom = 2 * step / max(np.abs(view[2:]) * SHAPE[::-1])
        views = view + np.hstack([_MOVES[:, :2] * step / SHAPE[::-1], _MOVES[:, 2:] * zoom * view[2:]])
        lens = Lens(views, pane, film_box, grid)
        likeness = similarity(lens(pixels), lens.masks, edges)
        view = views[likeness.argmax()]
    return view, float(likeness.max())


def _kernels(
    placings: np.ndarray,
    span: tuple[float, ...],
    hidden: tuple[float, ...],
    film_span: tuple[float, ...],
    pixels: int,
    step: int,
    blur: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each (centre, size) on one axis: smoothing and derivative kernels (views, points, pixels), and a mask.

    The kernels are a local linear regression, so they need no padding at the picture's border.
    """
    distinct, which = np.unique(placings @ [1, 1j], return_inverse=True)  # much faster than by rows
    centres, sizes = np.array([distinct.real, distinct.imag], np.float32)[:, :, None]
    points = (np.arange(pixels // step, dtype=np.float32) + 0.5) / (pixels // step)
    scale = (span[1] - span[0]) / sizes
    wanted = ((span[0] + span[1]) / 2 + (points - centres) * scale) * pixels
    first, last = np.ceil(span[0] * pixels - 0.1), np.floor(span[1] * pixels + 0.1)
    gap = (np.floor(hidden[0] * pixels), np.ceil(hidden[1] * pixels)) if hidden[1] > hidden[0] else (0, 0)

    def is_picture(places: np.ndarray) -> np.ndarray:
        return (places > first) & (places < last) & ((places < gap[0]) | (places > gap[1]))

    margin = 0.4 / pixels
    inside = is_picture(wanted) & (points > film_span[0] + margin) & (points < film_span[1] - margin)

    sources = np.arange(pixels, dtype=np.float32) + 0.5
    offsets = sources - wanted[..., None]
    variance = np.maximum((blur**2 + _OWN_BLUR**2) * scale**2 - _OWN_BLUR**2, _LEAST_VARIANCE)[..., None]
    level = np.exp(np.maximum(-(offsets**2) / (2 * variance), -30)) * is_picture(sources)
    level /= level.sum(axis=2, keepdims=True) + 1e-9
    offsets -= (level * offsets).sum(axis=2, keepdims=True)
    slope = level * offsets * scale[..., None] / ((level * offsets**2).sum(axis=2, keepdims=True) + 1e-3)
    covered = inside[..., None]
    return (
        (level * covered).astype(np.float32)[which],
        (slope * covered).astype(np.float32)[which],
        inside[which],
    )
