"""Finding hard cuts by arithmetic, and the jumps that the network has to judge."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from movielights.tasks.ingest.likeness import change, likeness

_JUMP, _GREAT = 0.2, 1.05  # the least change that is looked at, and one that the fastest action seldom makes
_UNLIKE, _ALIKE = 0.45, 0.7  # likeness: across nearly all cuts it is under the first, and across motion over the second
_LESS_ALIKE = (0.2, 0.4)  # than the frames on either side: enough to suspect a cut, and to go far towards proving one
_STANDS_OUT = 2.3  # times the changes around it, of pixels or of histograms: motion seldom does
_STILL = 0.03  # the change that noise makes
_NEW_COLOURS = 12  # levels between the two histograms, which motion changes less
_LEAST_CONTRAST = 5  # grey levels. A plainer frame has too little detail to compare.


@dataclass(frozen=True)
class Jumps:
    """Flags for the frames that a jump follows. `unlike` marks those that are too likely a cut to lie in a blend."""

    plain: np.ndarray
    doubtful: np.ndarray
    unlike: np.ndarray


def find_jumps(pixels: np.ndarray, greys: np.ndarray) -> Jumps:
    """`pixels` are (frames, pixels × 3) colours, and `greys` are (frames, 27, 48)."""

    def alike(frame: int) -> float:
        return likeness(greys[frame], greys[frame + 1]) if 0 <= frame < len(greys) - 1 else 1

    changes = change(pixels, 1)
    around = _greatest_around(changes, 2)  # which leaves room for a shot of three frames
    ratio, is_great = changes / around, changes > _GREAT
    # Animation may hold each drawing for three frames or more, so between still frames a jump has to be alone.
    stands_out = changes > _STANDS_OUT * np.where(around < _STILL, _greatest_around(changes, 5), around)
    is_jump = changes > 1.5 * ndimage.percentile_filter(changes, 70, 9)
    plain, doubtful, unlike = np.zeros((3, len(greys)), bool)
    for frame in np.flatnonzero((changes > _JUMP) & (is_jump | (ratio > 1.1) | is_great)).tolist():
        across = alike(frame)
        doubtful[frame] = ratio[frame] > _STANDS_OUT or (is_jump[frame] and across < _ALIKE)
        if across > _UNLIKE:
            continue
        margin = min(alike(frame - 1), alike(frame + 1)) - across
        unlike[frame] = margin > _LESS_ALIKE[0] or ratio[frame] > _STANDS_OUT
        doubtful[frame] |= unlike[frame] or is_great[frame]
        shift, shift_around = _histogram_shifts(pixels, frame)
        is_abrupt = (
            shift > _STANDS_OUT * shift_around or margin > _LESS_ALIKE[1] or (unlike[frame] and ratio[frame] > 1.3)
        )
        has_detail = greys[frame : frame + 2].std(axis=(1, 2)).min() > _LEAST_CONTRAST
        plain[frame] = has_detail and (stands_out[frame] or (is_abrupt and shift > _NEW_COLOURS))
    return Jumps(plain, doubtful & ~plain, unlike)


def _greatest_around(values: np.ndarray, reach: int) -> np.ndarray:
    return ndimage.maximum_filter(values, footprint=np.arange(-reach, reach + 1) != 0, mode="constant") + 1e-3


def _histogram_shifts(pixels: np.ndarray, frame: int) -> tuple[float, float]:
    """How far the colours' histograms move after a frame, and the most that they do in two frames on either side."""
    histograms = np.sort(pixels.take(frame + np.arange(-2, 4), axis=0, mode="clip").reshape(6, -1, 3), axis=1)
    shifts = np.abs(np.diff(histograms, axis=0)).mean(axis=(1, 2))
    return shifts[2], _greatest_around(shifts, 2)[2]
