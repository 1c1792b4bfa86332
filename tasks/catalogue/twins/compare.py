"""Whether two stored videos show the same pictures, moving in the same way, at the same times."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from movielights.storage.fingerprints import SHAPE
from movielights.storage.footage import Footage

#: Twins share this much of the shorter video's length, and this much of the longer's. Episodes share less of the
#: shorter, and a title sequence that is filed as a film shares less of the longer.
SHARE_OF_SHORTER, SHARE_OF_LONGER = 2 / 3, 1 / 4
_RATES = (24_000 / 1001, 24, 25)  # a film is sped up or slowed down from one of these to another
_SPEEDS = sorted({first / second for first in _RATES for second in _RATES})
_STEP_S, _ROWS, _COLUMNS = 0.1, 12, 20
_MOMENTS, _MOTION_S = 48, 1.0
_LEAST_CONTRAST = 3.0  # of 255. A blank frame is like any other, and so says nothing.
_ALIKE = 0.9
_MOTION_ERROR, _NOISE = 0.6, 0.08
_BATCH = 1024


@dataclass(frozen=True)
class Signature:
    """A video's picture without its borders, ten times a second, as (steps, 240) uint8."""

    pictures: np.ndarray

    @classmethod
    def of(cls, footage: Footage) -> Signature:
        left, top, right, bottom = footage.usual_box
        rows, columns = _averager(SHAPE[0], top, bottom, _ROWS), _averager(SHAPE[1], left, right, _COLUMNS)
        halfway_s = (footage.times_s[:-1] + footage.times_s[1:]) / 2
        frames = np.searchsorted(halfway_s, np.arange(0, footage.edges_s[-1], _STEP_S))
        batches = [(rows @ footage.pixels(each) @ columns.T).round().astype(np.uint8) for each in _in_batches(frames)]
        return cls(np.concatenate(batches).reshape(len(frames), -1))

    def __len__(self) -> int:
        return len(self.pictures)

    def at(self, steps: np.ndarray) -> np.ndarray:
        """Those pictures with a mean of 0 and a length of 1, or 0 if they are blank or beyond the video's ends."""
        pictures = self.pictures.take(steps, axis=0, mode="clip").astype(np.float32)
        pictures -= pictures.mean(axis=-1, keepdims=True)
        lengths = np.linalg.norm(pictures, axis=-1)
        telling = (lengths > _LEAST_CONTRAST * np.sqrt(_ROWS * _COLUMNS)) & (steps >= 0) & (steps < len(self))
        return pictures * (telling / np.maximum(lengths, 1))[..., None].astype(np.float32)


def are_twins(first: Signature, second: Signature) -> bool:
    shorter, longer = sorted((first, second), key=len)
    share = shared_part(shorter, longer)
    return share >= SHARE_OF_SHORTER and share * len(shorter) >= SHARE_OF_LONGER * len(longer)


def shared_part(shorter: Signature, longer: Signature) -> float:
    """The share of moments in the shorter that the longer shows too, all at one speed and one offset."""
    gap = min(round(_MOTION_S / _STEP_S), len(shorter) // 3)
    moments = np.unique(np.linspace(0, len(shorter) - 1 - gap, _MOMENTS).astype(int))
    if not len(moments := moments[shorter.at(moments).any(axis=1)]):
        return 0.0
    pictures, later = shorter.at(moments), shorter.at(moments + gap)
    # Fingerprints are not of the same frames in both, so each moment may be a step early or late.
    steps = _align(moments, pictures, longer)[:, None] + [-1, 0, 1]
    found, found_later = longer.at(steps), longer.at(steps + gap)
    alike = np.einsum("mp,msp->ms", pictures, found).max(axis=1) > _ALIKE

    # A studio looks the same in every episode, but what moves in it does not.
    motion, found_motion = (later - pictures)[:, None, None], found_later[:, None] - found[:, :, None]
    allowed = _MOTION_ERROR * np.linalg.norm(motion, axis=-1) + _NOISE
    moves_alike = (np.linalg.norm(found_motion - motion, axis=-1) < allowed).any(axis=(1, 2))
    return float(np.mean(alike & moves_alike))


def _align(moments: np.ndarray, pictures: np.ndarray, longer: Signature) -> np.ndarray:
    """The step of `longer` for each moment, at the speed and offset where the pictures are most alike."""
    likeness = np.hstack([pictures @ longer.at(each).T for each in _in_batches(np.arange(len(longer)))])
    np.maximum(likeness - _ALIKE, 0, out=likeness)
    lines = []
    for speed in _SPEEDS:
        steps = np.round(moments * speed).astype(int)
        votes = np.zeros(steps[-1] + len(longer), np.float32)
        for start, each in zip(steps[-1] - steps, likeness, strict=True):
            votes[start : start + len(longer)] += each
        lines.append((votes.max(), steps + votes.argmax() - steps[-1]))
    return max(lines, key=lambda line: line[0])[1]


def _averager(pixels: int, start: float, end: float, cells: int) -> np.ndarray:
    """(cells, pixels): the matrix that scales the part of a line from `start` to `end` down to `cells`."""
    identity = Image.fromarray(np.eye(pixels, dtype=np.float32))
    first, last = np.ceil(start * pixels), np.floor(end * pixels)
    inside = np.clip(np.arange(pixels), first, last - 1).astype(int)  # a pixel on the border's edge is half black
    scaled = identity.resize((pixels, cells), Image.Resampling.BILINEAR, (0, start * pixels, pixels, end * pixels))
    return np.asarray(scaled) @ np.eye(pixels, dtype=np.float32)[inside]


def _in_batches(items: np.ndarray) -> list[np.ndarray]:
    return np.array_split(items, 1 + len(items) // _BATCH)
