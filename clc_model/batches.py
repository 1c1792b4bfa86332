"""One epoch's batches, drawn from videos that are read one at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from movielights.clc_model.config import MIN_BATCHES, Config
from movielights.clc_model.inputs import ShotTensors, Widths, prepare, windows
from movielights.clc_model.video import Video

POOL_SHOTS = 16_000  # held at once: 160 MB of CLIP and PANN features
MIN_CROP_SHOTS = 8


def epoch_batches(
    videos: Sequence[Video], widths: Widths, config: Config, generator: torch.Generator
) -> Iterator[list[ShotTensors]]:
    """Every window that holds a rated shot, or a crop of it, in random batches of similar length."""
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
    """The few clean windows that join each noisy batch, without end."""
    while True:
        yield from epoch_batches(videos, widths, replace(config, batch_windows=config.clean_windows), generator)


def crop(run: ShotTensors, most_shots: int, generator: torch.Generator) -> ShotTensors:
    """A random stretch of the run: up to `most_shots` and four fifths of it, with a rated shot inside."""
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
    jitter = 1 + 0.3 * torch.rand(len(pool), generator=generator)
    batches = (lengths * jitter).argsort(descending=True).split(size) if pool else ()
    for index in torch.randperm(len(batches), generator=generator).tolist():
        yield [pool[member] for member in batches[index].tolist()]
