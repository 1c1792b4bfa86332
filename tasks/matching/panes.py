"""Guess where a trailer's frame shows real picture: inside blur or graphics, in a split screen, or around a title.

These are only guesses, made from each shot's thumbnail. Matching keeps those that it can find in the film.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, product

import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

from movielights.storage.footage import Box, Footage

_SEAMS = 4  # tried along each axis: enough for three panes and a false seam or two
_LEAST_SEAM = 0.25  # of its length must show. A dark picture hides much of the seam between itself and its own blur.
_LEAST_AREA, _LEAST_SIDE = 0.12, 0.22  # of the frame. Less leaves too few pixels of a fingerprint.
_MOST_PANES = 4  # as in a 2×2 split screen; each costs as much time as a shot
_LEAST_DETAIL = 0.2  # of the sharpest pane's. A pane with less is blur or plain colour.
_TALLEST_OVERLAY = 0.5  # of the pane
_BUSY = 1.7  # the rows of a title have this many times the usual contrast


@dataclass(frozen=True)
class Pane:
    """A part of the frame. `hidden` is the top and bottom of a title or bar across it, in fractions of the frame."""

    box: Box
    hidden: tuple[float, float] = (0.0, 0.0)

    def overlaps(self, other: Pane) -> bool:
        """By more than the error in a seam's place."""
        return bool((np.minimum(self.box[2:], other.box[2:]) - np.maximum(self.box[:2], other.box[:2])).min() > 0.05)


class Panes:
    """The guesses for each shot of one trailer, other than its whole picture."""

    def __init__(self, trailer: Footage) -> None:
        self._trailer = trailer
        self.of = cache(self._guess)

    def _guess(self, shot: int) -> list[Pane]:
        picture, box = self._pictures[shot], self._trailer.boxes[shot]
        if min(picture.shape[:2]) < 16:
            return []
        seams = [self._seams(shot, axis) for axis in (0, 1)]
        whole = (0, 0, picture.shape[1], picture.shape[0])
        parts = _rectangles(picture, *seams)
        scale, origin = np.subtract(box[2:], box[:2]) / whole[2:], np.array(box[:2])

        def pane(part: tuple[int, ...], hidden: tuple[int, int] = (0, 0)) -> Pane:
            corners, rows = origin + scale * np.reshape(part, (2, 2)), origin[1] + scale[1] * np.array(hidden)
            return Pane(tuple(corners.ravel().tolist()), tuple(rows.tolist()))

        overlaid = [pane(part, band) for part in [whole, *parts[:1]] for band in _overlays(picture, part, seams[1])]
        return [*map(pane, parts), *overlaid]

    def _seams(self, shot: int, axis: int) -> np.ndarray:
        """(height, width) for vertical seams, or (width, height): how surely each pixel lies on one, from 0 to 1.

        A layout is often kept from shot to shot, so a seam that most shots have counts where this one hides it.
        """
        own = self._own_seams[shot][axis]
        return np.maximum(own, self._usual_seams[own.shape, axis])

    @cached_property
    def _pictures(self) -> list[np.ndarray]:
        return [np.asarray(Image.open(io.BytesIO(jpeg)), np.int16) for jpeg in self._trailer.thumbnails()]

    @cached_property
    def _own_seams(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(_steps(each), _steps(each.swapaxes(0, 1))) for each in self._pictures]

    @cached_property
    def _usual_seams(self) -> dict[tuple[tuple[int, ...], int], np.ndarray]:
        alike: dict[tuple[tuple[int, ...], int], list[np.ndarray]] = {}
        for both in self._own_seams:
            for axis, each in enumerate(both):
                alike.setdefault((each.shape, axis), []).append(each)
        return {key: np.mean(each, axis=0, dtype=np.float32) for key, each in alike.items()}


def _steps(picture: np.ndarray) -> np.ndarray:
    """Where colour changes from left to right far more than it does just to one side, and no less than to the other."""
    change = np.abs(picture[:, 2:] - picture[:, :-2]).max(axis=2)
    padded = np.pad(change, ((0, 0), (4, 4)), "edge")
    left, right = padded[:, :-6], padded[:, 6:]
    change = padded[:, 3:-3]
    return (change > 2 * np.minimum(left, right) + 3) & (change >= np.maximum(left, right))


def _places(seams: np.ndarray) -> list[int]:
    """The columns that seams run down, with the two sides."""
    shares = np.sort(uniform_filter1d(seams, len(seams) // 4, axis=0, output=np.float32), axis=0)[len(seams) * 4 // 5]
    shares = uniform_filter1d(shares + seams.mean(axis=0), 2)
    peaks, found = find_peaks(shares, height=2 * _LEAST_SEAM, distance=8)
    return [0, *sorted(peaks[np.argsort(-found["peak_heights"])[:_SEAMS]].tolist()), seams.shape[1]]


def _share(seams: np.ndarray, place: int, start: int, stop: int) -> float:
    """How much of this stretch of a column is a seam. The picture's own side is one throughout."""
    return float(seams[start:stop, place - 1 : place + 1].max(axis=1).mean()) if 0 < place < seams.shape[1] else 1.0


def _rectangles(picture: np.ndarray, vertical: np.ndarray, horizontal: np.ndarray) -> list[tuple[int, ...]]:
    """Those with a seam on every side and with sharp detail, first the ones that no other seam divides."""
    (height, width), columns, rows = vertical.shape, _places(vertical), _places(horizontal)
    grey = picture[..., 1]
    detail = np.abs(grey[1:, 1:] - grey[:-1, 1:]) + np.abs(grey[1:, 1:] - grey[1:, :-1])
    found = []
    for (left, right), (top, bottom) in product(combinations(columns, 2), combinations(rows, 2)):
        wide, tall = (right - left) / width, (bottom - top) / height
        if min(wide, tall) < _LEAST_SIDE or not _LEAST_AREA < wide * tall < 0.9:
            continue
        sides, inner = list[float](), [0.0]
        for seams, places, ends, along in (
            (vertical, columns, (left, right), (top, bottom)),
            (horizontal, rows, (top, bottom), (left, right)),
        ):
            sides += [_share(seams, each, *along) for each in ends]
            inner += [_share(seams, each, *along) for each in places if ends[0] < each < ends[1]]
        if min(sides) >= _LEAST_SEAM:
            sharpness = np.mean(detail[top + 3 : bottom - 3, left + 3 : right - 3] > 3)
            found.append((min(sides) - max(inner) / 2, sharpness, (left, top, right, bottom)))
    least = _LEAST_DETAIL * max((sharpness for _, sharpness, _ in found), default=0)
    return [part for _, sharpness, part in sorted(found, reverse=True) if sharpness > least][:_MOST_PANES]


def _overlays(picture: np.ndarray, part: tuple[int, ...], horizontal: np.ndarray) -> Iterator[tuple[int, int]]:
    """The rows of a bar, which lies between two seams, and those of a title, which has the most contrast."""
    left, top, right, bottom = part
    tallest = _TALLEST_OVERLAY * (bottom - top)
    rows = [each for each in _places(horizontal[left:right]) if top < each < bottom]
    bars = {
        (upper, lower): min(_share(horizontal, each, left, right) for each in (upper, lower))
        for upper, lower in combinations(rows, 2)
        if lower - upper < tallest
    }
    if bars and bars[bar := max(bars, key=lambda each: bars[each])] > 0.5:
        yield bar[0] - 1, bar[1] + 1

    inside = picture[top:bottom, left + 2 : right - 2]
    contrast = np.abs(inside[:, 2:] - inside[:, :-2]).max(axis=2).mean(axis=1)
    totals = np.append(0, np.cumsum(contrast - _BUSY * np.quantile(contrast, 0.4) - 1))
    gains = np.tril(np.triu(totals - totals[:, None]), int(tallest))
    upper, lower = map(int, np.unravel_index(gains.argmax(), gains.shape))
    if lower - upper > tallest / 5:
        yield top + upper - 2, top + lower + 2
