"""Videos with tags, and batches of their segments, drawn from a stream in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from movielights.clc_model.inputs import Widths
from movielights.clc_model.video import Video

SEGMENT_ROWS = 5  # as in YouTube-8M, whose segments are 5 s at one row a second; for films a row is a shot
POOL_BYTES = 256_000_000  # size of the shuffle buffer; larger mixes more videos in a batch, but takes more memory


@dataclass(frozen=True, eq=False)
class TaggedVideo:
    """A video and its labels for C tags: 1, 0 or `UNRATED`. The highlight labels in `video` are not read.

    tags: (C,), video-level labels, which are noisy for any one segment.
    middles: (N,), the middle rows of the segments that have clean labels. labels: (N, C), those labels.
    """

    video: Video
    tags: NDArray[np.int8]
    middles: NDArray[np.int64]
    labels: NDArray[np.int8]

    def __post_init__(self) -> None:
        if self.labels.shape != (expected := (len(self.middles), len(self.tags))):
            raise ValueError(f"labels: expected shape {expected}, got {self.labels.shape}")
        if ((self.middles < 0) | (self.middles >= len(self.video))).any():
            raise ValueError(f"middles: expected rows of a video that has {len(self.video)}, got {self.middles}")


Stream = Callable[[np.random.Generator], Iterable[TaggedVideo]]
"""One pass over some videos, in an order drawn from the generator."""


class Sample(NamedTuple):
    """`rows` (S, 5) indexes a bag of S segments of `video`, and `labels` (C,) applies to the whole bag."""

    video: Video
    rows: NDArray[np.int64]
    labels: NDArray[np.int8]


class Segments(NamedTuple):
    """A batch: raw features (B, 5, width), and which rows have sound (B, 5)."""

    visual: Tensor
    audio: Tensor
    heard: Tensor


def in_memory(videos: Sequence[TaggedVideo]) -> Stream:
    return lambda random: (videos[index] for index in random.permutation(len(videos)))


def rows_around(middles: NDArray[np.int64], length: int) -> NDArray[np.int64]:
    """(..., 5): the rows of each segment. At a video's ends, its first or last row is repeated."""
    return (middles[..., None] + np.arange(SEGMENT_ROWS) - SEGMENT_ROWS // 2).clip(0, length - 1)


def noisy_samples(stream: Stream, draws: int, segments: int, random: np.random.Generator) -> Iterator[Sample]:
    """One pass: `draws` samples per video, with its tags. Each has a random segment from each of `segments` parts."""

    def draw(tagged: TaggedVideo) -> list[Sample]:
        places = (np.arange(segments) + random.random((draws, segments))) / segments
        chosen = rows_around((places * len(tagged.video)).astype(np.int64), len(tagged.video))
        return [Sample(tagged.video, rows, tagged.tags) for rows in chosen]

    return _shuffled(stream, draw, random)


def clean_samples(stream: Stream, random: np.random.Generator) -> Iterator[Sample]:
    """A pass over every segment that has clean labels."""

    def rated(tagged: TaggedVideo) -> list[Sample]:
        rows = rows_around(tagged.middles[:, None], len(tagged.video))
        return [Sample(tagged.video, *each) for each in zip(rows, tagged.labels, strict=True)]

    return _shuffled(stream, rated, random)


def batches(one_pass: Callable[[], Iterator[Sample]], size: int, *, at_least: float) -> Iterator[list[Sample]]:
    """Batch one full pass, then repeat the data until there are `at_least` batches (which may be infinite)."""

    def samples() -> Iterator[Sample]:
        given = 0
        for sample in one_pass():
            given += 1
            yield sample
        while 0 < given < at_least * size:
            for sample in one_pass():
                yield sample
                if (given := given + 1) >= at_least * size:
                    return

    flow = samples()
    return iter(lambda: list(islice(flow, size)), [])


def gather(parts: Sequence[tuple[Video, NDArray[np.int64]]], widths: Widths, device: torch.device) -> Segments:
    """Collate one batch from (video, row indices (S, 5)) pairs."""
    visual = np.concatenate([video.visual[rows] for video, rows in parts])
    audio, heard = np.zeros((*visual.shape[:2], widths.audio), np.float32), np.zeros(visual.shape[:2], bool)
    start = 0
    for video, rows in parts if widths.audio else ():
        span = slice(start, start := start + len(rows))
        heard[span] = video.has_audio[rows]
        if heard[span].any():
            audio[span] = video.audio[rows]
    audio[~heard] = 0
    return Segments(*(torch.from_numpy(field).to(device) for field in (visual, audio, heard)))


def _shuffled(
    stream: Stream, samples_of: Callable[[TaggedVideo], list[Sample]], random: np.random.Generator
) -> Iterator[Sample]:
    pool: list[Sample] = []
    held_bytes = 0
    for tagged in stream(random):
        pool += samples_of(tagged)
        held_bytes += tagged.video.visual.nbytes + tagged.video.audio.nbytes
        if held_bytes >= POOL_BYTES:
            yield from (pool[index] for index in random.permutation(len(pool)))
            pool, held_bytes = [], 0
    yield from (pool[index] for index in random.permutation(len(pool)))
