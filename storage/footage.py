"""A stored video, as matching and the search for twins need it."""

import threading
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.parquet as pq

from movielights.storage import fingerprints
from movielights.storage.shots import shot_edges_s, shot_embeddings
from movielights.storage.store import Store

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the frame."""


@dataclass(frozen=True)
class Span:
    """A shot, or a part of one."""

    shot: int
    start_s: float
    end_s: float


class Footage:
    """Shots, with embeddings and fingerprints that are read only when asked for."""

    def __init__(self, store: Store, video_id: str) -> None:
        self._store, self._video_id = store, video_id
        shots = store.read("shots", video_id)
        self.edges_s = shot_edges_s(store, video_id)
        self.content: list[str] = shots["content"].to_pylist()
        self.boxes: list[Box] = [tuple(box) for box in shots["picture_box"].to_pylist()]
        self.aspect_ratio: float = store.read("videos", video_id)["aspect_ratio"][0].as_py()

        self._file, self._reading = pq.ParquetFile(store.file("fingerprints", video_id).open()), threading.Lock()
        times = self._file.read(["times_s"], use_threads=False)["times_s"].combine_chunks()
        self.times_s: np.ndarray = times.flatten().to_numpy()
        self._block_starts: np.ndarray = times.offsets.to_numpy()
        self._blocks: dict[int, np.ndarray] = {}

    def span(self, shot: int) -> Span:
        return Span(shot, *self.edges_s[shot : shot + 2].tolist())

    def frames_of(self, span: Span) -> np.ndarray:
        """The numbers of a span's fingerprints."""
        return np.arange(*np.searchsorted(self.times_s, [span.start_s, span.end_s]))

    def shot_at(self, time_s: np.ndarray | float) -> np.ndarray:
        return np.searchsorted(self.edges_s[1:-1], time_s, side="right")

    def pixels(self, frames: np.ndarray) -> np.ndarray:
        """(frames, 27, 48) float32 grey."""
        blocks = np.searchsorted(self._block_starts, frames, side="right") - 1
        pixels = np.empty((len(frames), *fingerprints.SHAPE), np.float32)
        for block in np.unique(blocks).tolist():
            pixels[blocks == block] = self._block(block)[frames[blocks == block] - self._block_starts[block]]
        return pixels

    def thumbnails(self) -> list[bytes]:
        """A JPEG of each shot's middle, within its box."""
        return self._store.read("thumbnails", self._video_id, ["jpeg"])["jpeg"].to_pylist()

    @cached_property
    def embeddings(self) -> np.ndarray:
        return shot_embeddings(self._store, self._video_id)

    @cached_property
    def usual_box(self) -> Box:
        """The picture box that holds for the longest time. A single shot may be too dark to show its borders."""
        seconds: Counter[Box] = Counter()
        for box, duration_s in zip(self.boxes, np.diff(self.edges_s), strict=True):
            seconds[box] += duration_s
        return seconds.most_common(1)[0][0]

    def _block(self, block: int) -> np.ndarray:
        if block not in self._blocks:
            with self._reading:
                packed = self._file.read_row_group(block, ["pixels"], use_threads=False)["pixels"][0].as_py()
            self._blocks[block] = fingerprints.unpack(packed, self._block_starts[block + 1] - self._block_starts[block])
        return self._blocks[block]
