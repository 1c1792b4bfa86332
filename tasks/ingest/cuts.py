"""Finding hard cuts by arithmetic, and the jumps that the network has to judge."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from movielights.tasks.ingest.likeness import change, likeness

_JUMP, _GREAT = 0.2, 1.0  # the least change that is looked at, and one that is even beside a greater
_UNLIKE, _ALIKE = 0.45, 0.7  # likeness: across nearly all cuts it is under the first, and across motion over the second
_LESS_ALIKE = 0.2  # than the frames on either side. In fast action no frame is much like the next.
_STANDS_OUT = 2.5  # times the changes around it: motion seldom does
_STILL = 0.03  # the change that noise makes
_NEW_COLOURS = 12  # levels between the two histograms, which motion changes less
_LEAST_CONTRAST = 5  # grey levels. A plainer frame has too little detail to compare.


@dataclass(frozen=True)
class Jumps:
    """Flags for the frames that a jump follows. `unlike` holds the plain cuts, and the likeliest of the doubtful."""

    plain: np.ndarray
    doubtful: np.ndarray
    unlike: np.ndarray


def find_jumps(pixels: np.ndarray, greys: np.ndarray) -> Jumps:
    """`pixels` are (frames, pixels × 3) colours, and `greys` are (frames, 27, 48)."""
    changes = change(pixels, 1)

    def around(reach: int) -> np.ndarray:
        return ndimage.maximum_filter(changes, footprint=np.arange(-reach, reach + 1) != 0, mode="constant") + 1e-3

    def alike(frame: int) -> float:
        return likeness(greys[frame], greys[frame + 1]) if 0 <= frame < len(greys) - 1 else 1

    near = changes / around(2)  # which leaves room for a shot of three frames
    # Animation may hold each drawing for three frames or more, so between still frames a jump has to be alone.
    stands_out = changes > _STANDS_OUT * np.where(around(2) < _STILL, around(5), around(2))
    is_jump = changes > 1.5 * ndimage.percentile_filter(changes, 70, 9)
    plain, doubtful, unlike = np.zeros((3, len(greys)), bool)
    for frame in np.flatnonzero((changes > _JUMP) & (is_jump | (near > 1.1) | (changes > _GREAT))):
        across = alike(frame)
        margin = min(alike(frame - 1), alike(frame + 1)) - across if across < _UNLIKE else 0
        unlike[frame] = across < _UNLIKE and (margin > _LESS_ALIKE or near[frame] > _STANDS_OUT)
        if unlike[frame] and greys[frame : frame + 2].std(axis=(1, 2)).min() > _LEAST_CONTRAST:
            histograms = np.sort(pixels[frame : frame + 2].reshape(2, -1, 3), axis=1)
            has_new_colours = np.abs(np.diff(histograms, axis=0)).mean() > _NEW_COLOURS
            plain[frame] = stands_out[frame] or (has_new_colours and (near[frame] > 1.3 or margin > 2 * _LESS_ALIKE))
        doubtful[frame] = unlike[frame] or near[frame] > _STANDS_OUT or (is_jump[frame] and across < _ALIKE)
    return Jumps(plain, doubtful & ~plain, unlike)
