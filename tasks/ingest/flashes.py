"""Telling a flash of light from a brief bright shot."""

import numpy as np
from scipy import ndimage

from movielights.tasks.ingest.likeness import likeness
from movielights.tasks.ingest.runs import runs

_LONGEST = 6  # frames
_BRIGHTER = 16  # grey levels over the frames around, which motion seldom gives
_SLOPE = 8  # grey levels in three frames, as in a slow fade
_SAME = 0.47  # likeness. Unrelated pictures seldom reach it.
_WHITE, _BURNT_OUT = 240, 0.9  # with this share of its pixels white, a frame shows too little to judge


def stand_ins(greys: np.ndarray) -> np.ndarray:
    """For each frame its own number or, if it is lit by a flash, that of the nearest unlit frame of its shot."""
    light, numbers = greys.mean(axis=(1, 2)), np.arange(len(greys))
    is_bright = light > ndimage.grey_opening(light, _LONGEST + 1) + _BRIGHTER
    for start, end in runs(is_bright):  # the height of a fade through white has a slope on both sides
        far_before, before, after, far_after = light.take([start - 4, start - 1, end, end + 3], mode="clip")
        is_bright[start:end] = min(before - far_before, after - far_after) < _SLOPE
    unlit = numbers[~is_bright]
    for frame in np.flatnonzero(is_bright):
        after = np.searchsorted(unlit, frame)
        sides = unlit[max(0, after - 1) : after + 1]
        scores = [likeness(_lit_like(greys[side], greys[frame]), greys[frame]) for side in sides]
        side = sides[np.argmax(scores)]
        is_same = max(scores) > _SAME or np.mean(greys[frame] > _WHITE) > _BURNT_OUT
        if is_same and light[frame] > light[side] + _BRIGHTER:
            numbers[frame] = side
    return np.maximum.accumulate(numbers)


def _lit_like(picture: np.ndarray, lit: np.ndarray) -> np.ndarray:
    """The picture with the other's histogram, so that as much of it is burnt out."""
    return np.interp(picture, np.sort(picture, axis=None), np.sort(lit, axis=None)).astype(np.float32)
