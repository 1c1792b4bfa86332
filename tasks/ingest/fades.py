"""Finding the places where the picture goes blank, by a fade or a cut, and comes back."""

import numpy as np
from scipy import ndimage

from movielights.tasks.ingest.likeness import likeness
from movielights.tasks.ingest.runs import runs

# Levels between a frame's least value and its greatest, so that neither small lettering nor a blue sky is blank.
_BLANK, _DIM = 10, 32
_DIP = 0.15  # of the range on either side: a quick fade has no frame that is quite blank
_FLICKER, _SAME = 6, 0.6  # if a picture of this likeness is back in so few frames, the shot goes on
_OWN_SHOT = 60  # frames. A longer blank would put its neighbours' middles in the dark.


def find_fades(frames: np.ndarray, greys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flags for the frames that a shot's end follows, and for all those that are blank or fading."""
    spread = np.ptp(frames, axis=(1, 2, 3)).astype(np.float32)
    is_blank = spread < np.clip(_DIP * ndimage.grey_closing(spread, 2 * _FLICKER + 1), _BLANK, _DIM)
    ends, fading = np.zeros((2, len(greys)), bool)
    for first, last in runs(ndimage.grey_opening(spread, 3) < _DIM):  # a title that blinks is not many shots
        if not len(blank := first + np.flatnonzero(is_blank[first:last])):
            continue
        start, end = blank[0], blank[-1] + 1
        out, back = _ramp(spread[:start][::-1]), _ramp(spread[end:])
        fading[start - out : end + back] = True
        edges = [edge for edge in (start, end) if 0 < edge < len(greys)]
        cuts = [edge for edge in edges if (out if edge == start else back) == 0]
        if end - start > _OWN_SHOT:
            cuts = edges
        elif len(edges) == 2 and end - start <= _FLICKER:
            before, after = greys[start - 1 - out // 2], greys[end + back // 2]
            cuts = [] if likeness(before, after) > _SAME else cuts[: 1 + (end - start > 2)] or [(start + end) // 2]
        elif len(edges) == 2:
            cuts = cuts or [(start + end) // 2]
        ends[np.array(cuts, int) - 1] = True
    return ends, fading


def _ramp(spread: np.ndarray) -> int:
    """For how many frames, going away from a blank, the picture grows clearer. After a cut, for none."""
    if len(spread) < 2 or (spread[0] > _DIM and spread[0] > 0.8 * spread[:4].max()):
        return 0
    ahead = spread[np.minimum(np.arange(len(spread)) + 2, len(spread) - 1)]  # past a repeated frame
    is_done = (ahead < spread + 1) & (spread > _DIM)
    return max(1, int(is_done.argmax()) if is_done.any() else len(spread) - 1)
