"""The pictures step: shots, CLIP embeddings, fingerprints and thumbnails, from one streaming decode."""

import io
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from movielights.storage import fingerprints
from movielights.storage.errors import BadFileError
from movielights.tasks.encoders.clip import Clip
from movielights.tasks.encoders.compute import Compute
from movielights.tasks.ingest.shots import Chunk, Shot, ShotCutter, chunks
from movielights.tasks.ingest.transitions import Network, transition_probabilities
from movielights.tasks.media.borders import WHOLE_FRAME, Box, crop, picture_box, without_borders
from movielights.tasks.media.decode import Frame

Content = Literal["footage", "blank", "card"]

_CLIP_BATCH, _GPU_CLIP_BATCH = 8, 128
_THUMBNAIL_PIXELS = 240
_SPARSE_GAP_S = 0.075
_LUMA = np.array([77, 150, 29], np.uint16)


@dataclass(frozen=True)
class ShotPicture:
    start_s: float
    end_s: float
    frame_s: float
    picture_box: Box
    content: Content
    embedding: np.ndarray
    jpeg: bytes


@dataclass(frozen=True)
class Pictures:
    """`fingerprints` has the times and the packed pixels of each block of frames."""

    shots: list[ShotPicture]
    fingerprints: list[tuple[np.ndarray, bytes]]


def analyse_pictures(
    frames: Iterator[Frame],
    transnet: Network,
    clip: Clip,
    compute: Compute,
    *,
    frame_duration_s: float,
    threshold: float,
    dense: bool,
    on_progress: Callable[[float], None] = lambda done_s: None,
) -> Pictures:
    """Run the networks while the video decodes. Fingerprints are of every frame if `dense`, else 10 to 13 a second."""
    cutter, describer, blocks = ShotCutter(), _Describer(clip, compute), []

    def detect(chunk: Chunk) -> tuple[Chunk, np.ndarray]:
        return chunk, transition_probabilities(without_borders(chunk.frames), transnet, chunk.own) > threshold

    for chunk, in_transition in compute.map(detect, chunks(frames)):
        times_s = chunk.times_s[chunk.own]
        for shot in cutter.feed(times_s, in_transition, chunk.previews):
            describer.add(shot)
        blocks.append(_fingerprints(times_s, chunk.frames[chunk.own], 0 if dense else _SPARSE_GAP_S))
        on_progress(times_s[-1])
    if not blocks:
        raise BadFileError("no picture can be decoded")
    describer.add(cutter.close(times_s[-1] + frame_duration_s))
    return Pictures(describer.finish(), blocks)


def _fingerprints(times_s: np.ndarray, frames: np.ndarray, gap_s: float) -> tuple[np.ndarray, bytes]:
    kept = [0]
    for frame, time_s in enumerate(times_s):
        if time_s > times_s[kept[-1]] + gap_s:
            kept.append(frame)
    return times_s[kept], fingerprints.pack((frames[kept] @ _LUMA >> 8).astype(np.uint8))


class _Describer:
    """Crops each shot's middle frame, and has the pool embed those in batches."""

    def __init__(self, clip: Clip, compute: Compute) -> None:
        self._clip, self._compute = clip, compute
        self._box = WHOLE_FRAME
        self._batch: list[tuple[Shot, Box]] = []
        self._batches: list[Future[list[ShotPicture]]] = []

    def add(self, shot: Shot) -> None:
        sample = shot.previews[:: 1 + len(shot.previews) // 4]
        self._box = picture_box([each.pixels for each in sample], self._box)
        self._batch.append((Shot(shot.start_s, shot.end_s, sample), self._box))
        if len(self._batch) == (_GPU_CLIP_BATCH if self._compute.on_gpu else _CLIP_BATCH):
            self._submit()

    def finish(self) -> list[ShotPicture]:
        if self._batch:
            self._submit()
        return [shot for batch in self._batches for shot in batch.result()]

    def _submit(self) -> None:
        self._batches.append(self._compute.submit(self._describe, self._batch))
        self._batch = []

    def _describe(self, batch: list[tuple[Shot, Box]]) -> list[ShotPicture]:
        middles = [Image.fromarray(crop(shot.previews[0].pixels, box)) for shot, box in batch]
        embeddings = self._clip.embed(middles)
        return [
            ShotPicture(
                start_s=shot.start_s,
                end_s=shot.end_s,
                frame_s=shot.previews[0].time_s,
                picture_box=box,
                content=_content([crop(each.pixels, box) for each in shot.previews], card_probability),
                embedding=embedding,
                jpeg=_thumbnail(middle),
            )
            for (shot, box), middle, embedding, card_probability in zip(
                batch, middles, embeddings, self._clip.card_probability(embeddings), strict=True
            )
        ]


def _content(pictures: list[np.ndarray], card_probability: float) -> Content:
    """A card is what CLIP takes for one, and the plainer its background, the less sure CLIP has to be."""
    greys = [each[::3, ::3].mean(axis=2) for each in pictures]
    if max(grey.std() for grey in greys) < 1.5:
        return "blank"
    plain = np.mean(np.abs(greys[0] - np.median(greys[0])) < 4)
    return "card" if card_probability > np.interp(plain, [0.2, 0.6], [0.97, 0.5]) else "footage"


def _thumbnail(picture: Image.Image) -> bytes:
    small, jpeg = picture.copy(), io.BytesIO()
    small.thumbnail((_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
    small.save(jpeg, "JPEG", quality=70)
    return jpeg.getvalue()
