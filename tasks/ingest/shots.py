"""Cutting a stream of frames into shots, while holding only the previews that may yet be a shot's middle."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from movielights.tasks.media.decode import Frame

# In frames.
_CHUNK = 512  # long beside the context, and short enough that its previews take little memory
_CONTEXT = 80  # on either side: a long dissolve at the edge of a chunk is seen whole
_LONGEST_TRANSITION = 100  # TransNetV2's own window. It bounds the previews that are held.


@dataclass(frozen=True)
class Chunk:
    """Some 48×27 frames, of which `own` are this chunk's and the rest context, and the previews so far."""

    times_s: np.ndarray
    frames: np.ndarray
    own: slice
    previews: list[Frame]


@dataclass(frozen=True)
class Shot:
    """`previews` are from about the shot's middle, nearest first."""

    start_s: float
    end_s: float
    previews: list[Frame]


def chunks(frames: Iterable[Frame]) -> Iterator[Chunk]:
    held: list[Frame] = []
    previews: list[Frame] = []
    start = 0

    def chunk(end: int) -> Chunk:
        times_s, pixels = np.array([each.time_s for each in held]), np.stack([each.pixels for each in held])
        return Chunk(times_s, pixels, slice(start, end), previews)

    for frame in frames:
        (previews if frame.is_preview else held).append(frame)
        if len(held) == start + _CHUNK + _CONTEXT:
            yield chunk(start + _CHUNK)
            held, previews, start = held[-2 * _CONTEXT :], [], _CONTEXT
    if held:
        yield chunk(len(held))


class ShotCutter:
    """Shots tile the video: a fade or a dissolve is divided at its middle."""

    def __init__(self) -> None:
        self._start_s = 0.0
        self._transition_s: list[float] = []  # the frames of a transition that is still going on
        self._waiting: deque[Frame] = deque()
        self._kept: list[Frame] = []
        self._last: list[Frame] = []

    def feed(self, times_s: np.ndarray, in_transition: np.ndarray, previews: list[Frame]) -> Iterator[Shot]:
        """Take the next frames, each marked if a transition follows it, and give the shots that they end."""
        self._waiting += previews
        for time_s, marked in zip(times_s.tolist(), in_transition, strict=True):
            if marked and len(self._transition_s) < _LONGEST_TRANSITION:
                self._transition_s.append(time_s)
            elif self._transition_s:
                cut_s = [*self._transition_s, time_s][(len(self._transition_s) + 1) // 2]
                self._transition_s = []
                if cut_s > self._start_s:
                    yield self.close(cut_s)
        self._keep_until(self._transition_s[0] if self._transition_s else times_s[-1])

    def cut_at(self, ends_s: Iterable[float], frames: Iterable[Frame]) -> Iterator[Shot]:
        """Instead of `feed`, for a video whose shots are known."""
        ends = deque(ends_s)
        for preview in (frame for frame in frames if frame.is_preview):
            self._waiting.append(preview)
            while len(ends) > 1 and ends[0] <= preview.time_s:
                yield self.close(ends.popleft())
            self._keep_until(preview.time_s)
        yield from map(self.close, ends)

    def close(self, end_s: float) -> Shot:
        """End the shot that is going on."""
        self._keep_until(end_s)
        middle_s = (self._start_s + end_s) / 2
        # A shot of a frame or two that differs little from its neighbours may have no preview of its own.
        candidates = self._kept or [*self._last, *list(self._waiting)[:1]]
        nearest = sorted(candidates, key=lambda each: abs(each.time_s - middle_s))
        shot = Shot(self._start_s, end_s, nearest[: 1 + len(nearest) // 2])
        self._start_s, self._kept = end_s, []
        return shot

    def _keep_until(self, end_s: float) -> None:
        """Keep the previews that could be nearest the middle, spaced by a tenth of the shot's length so far."""
        while self._waiting and self._waiting[0].time_s < end_s:
            preview = self._waiting.popleft()
            self._last = [preview]
            age_s = preview.time_s - self._start_s
            if not self._kept or preview.time_s - self._kept[-1].time_s >= max(age_s / 10 - 0.25, 0.1):
                self._kept = [each for each in self._kept if each.time_s - self._start_s >= age_s / 4 - 1]
                self._kept.append(preview)
