"""One epoch's batches, drawn from videos that are read one at a time."""

from collections.abc import Iterator, Sequence

import torch

from clc_model.config import Config
from clc_model.inputs import Shots, Widths, prepare, windows
from clc_model.video import Video

POOL_SHOTS = 16_000  # held at once: 160 MB of CLIP and PANN features
MIN_BATCHES = 16  # a small library gets smaller batches, so that an epoch still takes several steps


def epoch_batches(
    videos: Sequence[Video], widths: Widths, config: Config, generator: torch.Generator
) -> Iterator[list[Shots]]:
    """Every window that holds a rated shot, once, in random batches of similar length."""
    pool: list[Shots] = []
    pooled_shots = 0
    for index in torch.randperm(len(videos), generator=generator).tolist():
        video = videos[index]
        shots = prepare(video, widths, config)
        runs = (shots.cut(window) for window in windows(len(video), config.window_shots))
        pool += [run for run in runs if run.rated.any()]
        pooled_shots += len(video)
        if pooled_shots >= POOL_SHOTS:
            yield from _deal(pool, config.batch_windows, generator)
            pool, pooled_shots = [], 0
    yield from _deal(pool, max(1, min(config.batch_windows, len(pool) // MIN_BATCHES)), generator)


def _deal(pool: list[Shots], size: int, generator: torch.Generator) -> Iterator[list[Shots]]:
    lengths = torch.tensor([len(run.labels) for run in pool])
    jitter = 1 + 0.3 * torch.rand(len(pool), generator=generator)
    batches = (lengths * jitter).argsort(descending=True).split(size) if pool else ()
    for index in torch.randperm(len(batches), generator=generator).tolist():
        yield [pool[member] for member in batches[index].tolist()]
