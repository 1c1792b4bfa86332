"""The sound step: an embedding of each shot's sound, from one streaming decode."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from movielights.tasks.encoders.compute import Compute
from movielights.tasks.encoders.protocol import Encoder
from movielights.tasks.media.decode import SAMPLE_RATE, decode_sound
from movielights.tasks.media.probe import Probe
from movielights.tasks.progress import OnProgress, ignore

_PIECE_SAMPLES = 60 * 5_120  # 19.2 s, and a whole number of Cnn14's output steps
_BATCH_S, _GPU_BATCH_S = 60, 600  # enough sound to fill a core's or a GPU's matrix products

Piece = tuple[int, np.ndarray]
"""A shot's number, and some of its samples."""


@dataclass(frozen=True)
class ShotSounds:
    """A row per shot, None where sound is missing. Loudness is the RMS level in dB of full scale."""

    embeddings: list[np.ndarray | None]
    loudness_db: list[float | None]


def embed_sound(
    video: Probe,
    edges_s: np.ndarray,
    encoder: Encoder,
    compute: Compute,
    on_progress: OnProgress = ignore,
) -> ShotSounds:
    """Embed the shots between `edges_s`. A shot that is mostly outside the sound track has no sound."""
    shots = len(edges_s) - 1
    result = ShotSounds([None] * shots, [None] * shots)
    if video.sound is None:
        return result

    def embed(batch: list[Piece]) -> tuple[list[Piece], np.ndarray]:
        return batch, encoder.embed([samples for _, samples in batch])

    edges = np.round((edges_s - video.sound.starts_at_s) * SAMPLE_RATE).astype(int)
    pieces = _pieces(decode_sound(video, video.sound), edges)
    heard, energy = np.zeros(shots), np.zeros(shots)
    sums: dict[int, np.ndarray] = {}
    peaks: dict[int, np.ndarray] = {}
    for batch, embedded in compute.map(embed, _batches(pieces, _GPU_BATCH_S if compute.on_gpu else _BATCH_S)):
        for (shot, samples), piece in zip(batch, embedded, strict=True):
            heard[shot] += len(samples)
            energy[shot] += np.square(samples).sum()
            sums[shot] = sums.get(shot, 0) + piece * len(samples)
            peaks[shot] = np.maximum(peaks.get(shot, piece), piece)
        on_progress(edges_s[batch[-1][0]] / edges_s[-1])

    if sounding := [shot for shot in sums if 2 * heard[shot] >= edges[shot + 1] - edges[shot]]:
        means = np.array([sums[shot] / heard[shot] for shot in sounding], np.float32)
        embeddings = encoder.pool(means, np.array([peaks[shot] for shot in sounding]))
        for shot, embedding in zip(sounding, embeddings, strict=True):
            result.embeddings[shot] = embedding
            result.loudness_db[shot] = 10 * np.log10(energy[shot] / heard[shot] + 1e-10)
    return result


def _pieces(blocks: Iterator[np.ndarray], edges: np.ndarray) -> Iterator[Piece]:
    """Cut a stream of samples at `edges`, and within long shots. A shot's last piece takes in any short remainder."""
    held, held_from = np.empty(0, np.float32), 0
    for shot, (first, last) in enumerate(pairwise(edges)):
        starts = range(first, max(first + 1, last - _PIECE_SAMPLES // 4), _PIECE_SAMPLES)
        for start, end in zip(starts, [*starts[1:], last], strict=True):
            while held_from + len(held) < end and (block := next(blocks, None)) is not None:
                held = np.concatenate([held, block])
            used, held = np.split(held, [max(0, end - held_from)])
            if len(samples := used[max(0, start - held_from) :]):
                yield shot, samples
            held_from += len(used)


def _batches(pieces: Iterable[Piece], length_s: float) -> Iterator[list[Piece]]:
    batch: list[Piece] = []
    for piece in pieces:
        batch.append(piece)
        if sum(len(samples) for _, samples in batch) >= length_s * SAMPLE_RATE:
            yield batch
            batch = []
    if batch:
        yield batch
