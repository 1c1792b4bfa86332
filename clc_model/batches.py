"""Build one epoch's batches, streaming the videos one at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from movielights.clc_model.config import MIN_BATCHES, Config
from movielights.clc_model.inputs import ShotTensors, Widths, prepare, windows
from movielights.clc_model.video import Video

POOL_SHOTS = 16_000  # size of the shuffle buffer: 160 MB of CLIP and PANN features
MIN_CROP_SHOTS = 8  # so that cropping a short video leaves the Bi-LSTM some context


def epoch_batches(
    videos: Sequence[Video], widths: Widths, config: Config, generator: torch.Generator
) -> Iterator[list[ShotTensors]]:
    """Shuffled batches, bucketed by length, of every window with a labelled shot (or of a random crop of it)."""
    pool: list[ShotTensors] = []
    pooled_shots, small_library = 0, True
    for index in torch.randperm(len(videos), generator=generator).tolist():
        video = videos[index]
        shots = prepare(video, widths, config)
        runs = (shots.cut(window) for window in windows(len(video), config.window_shots))
        pool += [run for run in runs if run.rated.any()]
        pooled_shots += len(video)
        if pooled_shots >= POOL_SHOTS:
            yield from _deal(pool, config.batch_windows, config, generator)
            pool, pooled_shots, small_library = [], 0, False
    size = config.batch_windows
    if small_library and config.crop_shots:
        pool *= math.ceil(MIN_BATCHES * size / len(pool))
    elif small_library:
        size = max(1, min(size, len(pool) // MIN_BATCHES))
    yield from _deal(pool, size, config, generator)


def clean_batches(
    videos: Sequence[Video], widths: Widths, config: Config, generator: torch.Generator
) -> Iterator[list[ShotTensors]]:
    """An endless stream of small batches of clean windows, one to add to each noisy batch."""
    while True:
        yield from epoch_batches(videos, widths, replace(config, batch_windows=config.clean_windows), generator)


def crop(run: ShotTensors, most_shots: int, generator: torch.Generator) -> ShotTensors:
    """A random crop that has a labelled shot: at most `most_shots` long, and at most 80% of all but short runs."""
    shots = len(run.labels)
    size = min(most_shots, shots, max(MIN_CROP_SHOTS, shots * 4 // 5))
    starts = run.rated.unfold(0, size, 1).any(dim=1).nonzero()
    start = int(starts[torch.randint(len(starts), (), generator=generator)])
    return run.cut(slice(start, start + size))


def _deal(
    pool: list[ShotTensors], size: int, config: Config, generator: torch.Generator
) -> Iterator[list[ShotTensors]]:
    if config.crop_shots:
        pool = [crop(run, config.crop_shots, generator) for run in pool]
    lengths = torch.tensor([len(run.labels) for run in pool])
    jitter = 1 + 0.3 * torch.rand(len(pool), generator=generator)  # so that the length buckets differ between epochs
    batches = (lengths * jitter).argsort(descending=True).split(size) if pool else ()
    for index in torch.randperm(len(batches), generator=generator).tolist():
        yield [pool[member] for member in batches[index].tolist()]
