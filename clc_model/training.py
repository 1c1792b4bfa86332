"""Training a CLC detector."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import torch

from movielights.clc_model.batches import clean_batches, epoch_batches
from movielights.clc_model.config import Config
from movielights.clc_model.detector import Detector
from movielights.clc_model.inputs import ShotTensors, Widths, pad
from movielights.clc_model.learner import Learner
from movielights.clc_model.loop import Checkpoint, Curve, fit
from movielights.clc_model.losses import noise_objective, objective
from movielights.clc_model.metrics import average_precision
from movielights.clc_model.network import Network
from movielights.clc_model.video import UNRATED, Video


@dataclass(frozen=True)
class Trained:
    """`curves` has a dict per epoch: `epoch` (from 1), `loss`, `<branch>_loss`, `validation_map` (0 to 1)."""

    detector: Detector
    curves: list[Curve]
    epoch: int


def train(
    training: Sequence[Video],
    validation: Sequence[Video],
    config: Config,
    *,
    clean: Sequence[Video] = (),
    device: str = "cpu",
    checkpoint: Checkpoint | None = None,
    on_epoch: Callable[..., None] | None = None,
    observe: Callable[[Detector], Curve] | None = None,
) -> Trained:
    """Train, and keep the epoch with the best mAP on `validation`, or the last epoch if it has no positive label.

    With `config.noise_learning`, the labels of `training` are the noisy ones and `clean` has the verified ones.
    Videos are read one at a time, once an epoch. `checkpoint` is written after each epoch, and resumed from
    if it was made from the same videos and settings (`epochs` may have grown).
    `on_epoch` gets each new entry of the curves.
    `observe` adds extra metrics to that entry, without affecting training.
    """
    if config.noise_learning != bool(len(clean)):
        raise ValueError(f"expected clean videos with noise learning and none without, got {len(clean)}")
    widths, digest = _survey(training)
    if config.noise_learning:
        clean_widths, clean_digest = _survey(clean)
        widths, digest = replace(widths, audio=widths.audio or clean_widths.audio), f"{digest} {clean_digest}"
    if checkpoint and len(validation):
        digest += "".join(_digest(video) for video in validation)
    learner = Learner(Network(widths, config), config, torch.device(device))
    detector = Detector(cast(Network, learner.average.module))

    def losses_of(runs: list[ShotTensors]) -> dict[str, torch.Tensor]:
        shots = pad(runs, learner.device)
        return objective(learner.network(shots, learner.generator), shots, config)

    def noise_losses_of(pair: tuple[list[ShotTensors], list[ShotTensors]]) -> dict[str, torch.Tensor]:
        shots, noisy_runs = pad(pair[0] + pair[1], learner.device), len(pair[0])
        noisy = torch.arange(len(shots.labels), device=learner.device)[:, None, None] < noisy_runs
        return noise_objective(learner.network(shots, learner.generator, noisy=noisy), shots, noisy_runs, config)

    def run_epoch() -> Curve:
        batches = epoch_batches(training, widths, config, learner.generator)
        if config.noise_learning:
            pairs = zip(batches, clean_batches(clean, widths, config, learner.generator), strict=False)
            losses = learner.learn(pairs, noise_losses_of)
        else:
            losses = learner.learn(batches, losses_of)
        return {
            "loss": sum(losses.values()),
            **{f"{branch}_loss": loss for branch, loss in losses.items()},
            "validation_map": mean_average_precision(detector, validation),
            **(observe(detector) if observe else {}),
        }

    curves, epoch = fit(
        learner,
        run_epoch,
        select_by="validation_map",
        fingerprint=f"{replace(config, epochs=1)} {learner.device.type} {digest} averaged",
        checkpoint=checkpoint,
        on_epoch=on_epoch,
    )
    return Trained(detector, curves, epoch)


def mean_average_precision(detector: Detector, videos: Sequence[Video]) -> float | None:
    """The mean AP of the videos that have a positive; None if none has."""
    values = [average_precision(detector.score(v), v.labels) for v in videos if (v.labels == 1).any()]
    return float(np.mean(values)) if values else None


def _survey(videos: Sequence[Video]) -> tuple[Widths, str]:
    """The videos' feature widths and a digest of their content, in one pass."""
    visual = audio = rated = 0
    digest = ""
    for video in videos:
        visual = visual or video.visual.shape[1]
        audio = audio or (video.audio.shape[1] if video.has_audio.any() else 0)
        rated += int((video.labels != UNRATED).sum())
        digest += _digest(video)
    if not rated:
        raise ValueError(f"expected a labelled shot to train on, got none in {len(videos)} videos")
    return Widths(visual, audio), digest


def _digest(video: Video) -> str:
    digest = hashlib.sha256()
    for array in (video.visual, video.audio[video.has_audio], video.has_audio, video.labels):
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]
