"""The pictures step: shots, embeddings, fingerprints and thumbnails, from one streaming decode."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched

import numpy as np
from PIL import Image

from movielights.storage import fingerprints
from movielights.storage.errors import BadFileError
from movielights.tasks.encoders.clip import Clip
from movielights.tasks.encoders.compute import Compute
from movielights.tasks.encoders.protocol import Encoder
from movielights.tasks.ingest.content import Content, middle_contents
from movielights.tasks.ingest.shots import Chunk, Shot, ShotCutter, chunks
from movielights.tasks.ingest.transitions import Network, transition_probabilities
from movielights.tasks.media.borders import WHOLE_FRAME, Box, crop, picture_box
from movielights.tasks.media.decode import Frame

_BATCH, _GPU_BATCH = 8, 128  # enough pictures to fill a core's or a GPU's matrix products
_THUMBNAIL_PIXELS = 240  # as the report shows them
_SPARSE_GAP_S = 0.075  # keeps every second frame at 24 or 25 a second, and every third at 30
_LUMA = np.array([77, 150, 29], np.uint16)  # BT.601, in 256ths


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
    """`fingerprints` has the times and the packed pixels of each block of frames. `checksum` is the file's."""

    shots: list[ShotPicture]
    fingerprints: list[tuple[np.ndarray, bytes]]
    checksum: str


def find_shots(
    frames: Iterator[Frame],
    transnet: Network,
    compute: Compute,
    blocks: list[tuple[np.ndarray, bytes]],
    *,
    frame_s: float,
    threshold: float,
    dense: bool,
) -> Iterator[Shot]:
    """Shots, while the video decodes. `blocks` gets fingerprints: of every frame if `dense`, else 10 to 13 a second."""
    cutter = ShotCutter()

    def detect(chunk: Chunk) -> tuple[Chunk, np.ndarray]:
        return chunk, transition_probabilities(chunk.frames, transnet, chunk.own) > threshold

    for chunk, in_transition in compute.map(detect, chunks(frames)):
        times_s = chunk.times_s[chunk.own]
        yield from cutter.feed(times_s, in_transition, chunk.previews)
        blocks.append(_fingerprints(times_s, chunk.frames[chunk.own], 0 if dense else _SPARSE_GAP_S))
    if not blocks:
        raise BadFileError("no picture can be decoded")
    yield cutter.close(times_s[-1] + frame_s)


def _fingerprints(times_s: np.ndarray, frames: np.ndarray, gap_s: float) -> tuple[np.ndarray, bytes]:
    kept = [0]
    for frame, time_s in enumerate(times_s):
        if time_s > times_s[kept[-1]] + gap_s:
            kept.append(frame)
    return times_s[kept], fingerprints.pack((frames[kept] @ _LUMA >> 8).astype(np.uint8))


def describe_shots(shots: Iterable[Shot], encoder: Encoder, clip: Clip, compute: Compute) -> list[ShotPicture]:
    """Embed each shot's middle frame, less its borders. Whatever the `encoder`, it is CLIP that tells cards."""

    def describe(batch: tuple[tuple[Shot, Box], ...]) -> list[ShotPicture]:
        previews = [[crop(each.pixels, box) for each in shot.previews] for shot, box in batch]
        middles = [Image.fromarray(each[0]) for each in previews]
        embeddings = encoder.embed(middles)
        contents = middle_contents(previews, embeddings if encoder is clip else clip.embed(middles), clip)
        return [
            ShotPicture(
                start_s=shot.start_s,
                end_s=shot.end_s,
                frame_s=shot.previews[0].time_s,
                picture_box=box,
                content=content,
                embedding=embedding,
                jpeg=_thumbnail(middle),
            )
            for (shot, box), middle, embedding, content in zip(batch, middles, embeddings, contents, strict=True)
        ]

    batches = batched(_with_boxes(shots), _GPU_BATCH if compute.on_gpu else _BATCH, strict=False)
    return [shot for described in [compute.submit(describe, batch) for batch in batches] for shot in described.result()]


def _with_boxes(shots: Iterable[Shot]) -> Iterator[tuple[Shot, Box]]:
    """Each shot with at most four previews, and the place of the picture inside their borders."""
    box = WHOLE_FRAME
    for shot in shots:
        sample = shot.previews[:: 1 + len(shot.previews) // 4]
        box = picture_box([each.pixels for each in sample], box)
        yield Shot(shot.start_s, shot.end_s, sample), box


def _thumbnail(picture: Image.Image) -> bytes:
    small, jpeg = picture.copy(), io.BytesIO()
    small.thumbnail((_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
    small.save(jpeg, "JPEG", quality=70)
    return jpeg.getvalue()
