"""Guess where a trailer's frame shows real picture: inside blur or graphics, in a split screen, or around a title.

The guesses are made from each shot's thumbnail. Matching keeps those that it can find in the film.
"""

import io
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from PIL import Image
from scipy.signal import find_peaks

from movielights.storage.footage import Box, Footage

_NOISE = 3  # levels of 255; JPEG's blocks make steps this small
_BESIDE = 3  # pixels from a seam, which is past the smear of JPEG's colour
#: A seam's mean step exceeds those beside it by the first, and by the second over the root of its length in pixels.
#: Of the tuning shots that had no seam, about one in fifteen passed.
_LEAST_SEAM, _CHANCE = 0.45, 3.0
_USUAL_WEIGHT = 1.4  # the mean over a trailer's shots is less noisy than one shot, so it counts for more
_LEAST_AREA, _LEAST_SIDE = 0.12, 0.22  # of the frame. Less leaves too few pixels of a fingerprint.
_MOST_AREA = 0.85  # more is the whole picture with a sliver of border
_WIDEST = 4.0  # as a ratio. Half of a 16:9 frame is 3.6; a wider strip is what a title or a bar leaves.
_LEAST_DETAIL = 0.3  # of the sharpest pane's. A pane with less is blur or plain colour.
_TALLEST_OVERLAY = 0.5  # of the pane
_BUSY, _LEAST_CONTRAST = 2.0, 3.0  # a title's rows have this many times the usual contrast, and these levels more

type _Area = tuple[slice, slice]
"""Rows and columns of a thumbnail."""


@dataclass(frozen=True)
class Pane:
    """A part of the frame. `hidden` is the top and bottom of a title or bar across it, in fractions of the frame."""

    box: Box
    hidden: tuple[float, float] = (0.0, 0.0)

    def overlaps(self, other: Pane) -> bool:
        """By more than the error in a seam's place."""
        return bool((np.minimum(self.box[2:], other.box[2:]) - np.maximum(self.box[:2], other.box[:2])).min() > 0.05)

    def is_near(self, other: Pane) -> bool:
        return bool(np.abs(np.subtract(self.box + self.hidden, other.box + other.hidden)).max() < 0.02)


class Panes:
    """`of(shot)` gives the guesses for a shot of one trailer, other than its whole picture."""

    def __init__(self, trailer: Footage) -> None:
        self._trailer = trailer
        self.of = cache(self._guess)

    def _guess(self, shot: int) -> list[Pane]:
        picture, steps, box = self._pictures[shot], self._steps[shot], self._trailer.boxes[shot]
        whole, size = (slice(0, len(picture)), slice(0, picture.shape[1])), picture.shape[1::-1]

        def pane(area: _Area, hidden: tuple[int, int] = (0, 0)) -> Pane:
            rows, columns = area
            points = [(columns.start, rows.start), (columns.stop, rows.stop), (0, hidden[0]), (0, hidden[1])]
            places = box[:2] + np.subtract(box[2:], box[:2]) * points / size
            return Pane(tuple(places[:2].ravel().tolist()), tuple(places[2:, 1].tolist()))

        areas, inset = _pictures_among(list(_cells(steps, whole)), picture), list(_inset(steps, whole))
        overlaid = [whole, *inset]
        areas += [each for each in inset if each not in areas]
        return [*map(pane, areas), *(pane(area, rows) for area in overlaid for rows in _overlays(picture, steps, area))]

    @cached_property
    def _pictures(self) -> list[np.ndarray]:
        return [
            np.asarray(Image.open(io.BytesIO(jpeg)).convert("RGB"), np.int16) for jpeg in self._trailer.thumbnails()
        ]

    @cached_property
    def _steps(self) -> list[np.ndarray]:
        """For each shot, (2, 2, height, width): its own steps and the trailer's usual ones, downwards and across.

        A layout is often kept from shot to shot, so a seam that most shots have counts where this one hides it.
        """
        steps, by_shape = (
            [np.stack([_steps(each), _steps(each.swapaxes(0, 1)).T]) for each in self._pictures],
            defaultdict(list),
        )
        for each in steps:
            by_shape[each.shape].append(each)
        usual = {shape: np.mean(each, axis=0) for shape, each in by_shape.items()}
        return [np.stack([each, usual[each.shape]], axis=1) for each in steps]


def _steps(picture: np.ndarray) -> np.ndarray:
    """The change in colour between the rows above and below. As a logarithm, so that no one edge outweighs a line."""
    padded = np.pad(picture, ((1, 1), (0, 0), (0, 0)), "edge")
    return np.log1p(np.abs(padded[2:] - padded[:-2]).max(axis=2) / _NOISE, dtype=np.float32)


def _lines(steps: np.ndarray, area: _Area, axis: int) -> dict[int, float]:
    """The rows (axis 0) or columns at which a seam crosses the area, and how clear each is."""
    means, length = steps[axis][:, *area].mean(axis=2 - axis), area[1 - axis].stop - area[1 - axis].start
    beside = np.maximum(np.roll(means, _BESIDE, axis=1), np.roll(means, -_BESIDE, axis=1))
    excess = ((means - beside) * [[1], [_USUAL_WEIGHT]]).max(axis=0) - _CHANCE / np.sqrt(length)
    peaks, _ = find_peaks(excess, height=_LEAST_SEAM, distance=6)
    return {area[axis].start + int(peak): excess[peak] for peak in peaks if 1 < peak < len(excess) - 2}


def _cells(steps: np.ndarray, area: _Area) -> Iterator[_Area]:
    """Cut the area along its seams, the clearest direction first, and so on within each piece that is large enough."""
    sides = np.divide([each.stop - each.start for each in area], steps.shape[2:])
    if sides.min() < _LEAST_SIDE or sides.prod() < _LEAST_AREA:
        return
    lines = [_lines(steps, area, axis) for axis in (0, 1)]
    axis = int(np.argmax([max(each.values(), default=0) for each in lines]))
    if not lines[axis]:
        height, width = sides * steps.shape[2:]
        yield from [area] * bool(sides.prod() < _MOST_AREA and width < _WIDEST * height)
        return
    for ends in pairwise([area[axis].start, *lines[axis], area[axis].stop]):
        yield from _cells(steps, (area[0], slice(*ends)) if axis else (slice(*ends), area[1]))


def _inset(steps: np.ndarray, whole: _Area) -> Iterator[_Area]:
    """What lies between the outermost two seams, if it is centred. Text over it may make other seams inside."""
    for axis, side in enumerate(whole):
        if lines := list(_lines(steps, whole, axis)):
            inner = slice(lines[0], lines[-1])
            if (
                abs(inner.start + inner.stop - side.stop) <= 3
                and _LEAST_SIDE < (inner.stop - inner.start) / side.stop < _MOST_AREA
            ):
                yield (whole[0], inner) if axis else (inner, whole[1])


def _pictures_among(areas: list[_Area], picture: np.ndarray) -> list[_Area]:
    inners = [picture[area][3:-3, 3:-3, 1] for area in areas]
    details = [np.mean(np.abs(np.diff(each, 2, axis=1)) > _NOISE) if each.size > 100 else 0 for each in inners]
    return [area for area, detail in zip(areas, details, strict=True) if detail > _LEAST_DETAIL * max(details)]


def _overlays(picture: np.ndarray, steps: np.ndarray, area: _Area) -> Iterator[tuple[int, int]]:
    """The rows of a bar, which lies between two seams, and those of a title, which has the most contrast."""
    top, tallest = area[0].start, _TALLEST_OVERLAY * (area[0].stop - area[0].start)
    lines = _lines(steps, area, 0)
    clearest = sorted(sorted(lines, key=lambda row: lines[row])[-2:])
    if len(clearest) == 2 and clearest[1] - clearest[0] < tallest:
        yield clearest[0] - 1, clearest[1] + 1

    contrast = np.abs(picture[area][:, 2:] - picture[area][:, :-2]).max(axis=2).sum(axis=1) / (
        area[1].stop - area[1].start
    )
    totals = np.append(0, np.cumsum(contrast - _BUSY * np.quantile(contrast, 0.4) - _LEAST_CONTRAST))
    gains = np.tril(np.triu(totals - totals[:, None]), int(tallest))
    upper, lower = map(int, np.unravel_index(gains.argmax(), gains.shape))
    if lower - upper > tallest / 4:
        yield top + upper - 2, top + lower + 2
