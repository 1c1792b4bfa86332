"""The two stages: pre-training on video tags, then fine-tuning or noise learning with the clean segments."""

import copy
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from movielights.clc_model.config import MIN_BATCHES
from movielights.clc_model.inputs import Widths
from movielights.clc_model.learner import Learner
from movielights.clc_model.loop import Curve, fit
from movielights.clc_model.tagging.config import TagConfig
from movielights.clc_model.tagging.losses import noise_losses, tag_loss
from movielights.clc_model.tagging.network import Classifier
from movielights.clc_model.tagging.segments import (
    Sample,
    Segments,
    Stream,
    batches,
    clean_samples,
    gather,
    noisy_samples,
)

SURVEYED_VIDEOS = 2000  # used to estimate the feature means, which saves a full pass over a large data set

OnEpoch = Callable[[Curve], None] | None


def pretrain(noisy: Stream, config: TagConfig, *, device: str = "cpu", on_epoch: OnEpoch = None) -> Classifier:
    """Sections 3.2 and 3.3: train on random segments, each labelled with all of its video's tags."""
    random = np.random.default_rng(config.seed)
    network = _new_classifier(noisy, config, random)
    learner = Learner(network, config, torch.device(device))

    def losses_of(samples: list[Sample]) -> dict[str, Tensor]:
        batch, labels = _collate(samples, network.widths, learner.device)
        return {"video": tag_loss(network(batch, learner.generator, bag=config.segments), labels)}

    def epoch() -> Iterable[list[Sample]]:
        draws, size = config.draws, config.batch_size
        return batches(lambda: noisy_samples(noisy, draws, config.segments, random), size, at_least=MIN_BATCHES)

    return _fit(learner, epoch, losses_of, on_epoch)


def refine(
    pretrained: Classifier,
    noisy: Stream,
    clean: Stream,
    config: TagConfig,
    *,
    device: str = "cpu",
    on_epoch: OnEpoch = None,
) -> Classifier:
    """The second stage, by `config.method`, on a copy of `pretrained`. An epoch is a pass over the clean segments.

    Fine-tuning (section 3.2) uses only those. Noise learning (3.4) adds noisy segments to each batch. A tag with no
    clean label skips the residual head, since its noise cannot be separated from its signal.
    """
    if config.method == "none":
        return pretrained
    random = np.random.default_rng([config.seed, 1])
    network = copy.deepcopy(pretrained).requires_grad_(True)
    network.config = config
    schedule = replace(config, epochs=config.clean_epochs, learning_rate=config.clean_learning_rate)
    learner = Learner(network, schedule, torch.device(device))
    has_clean = torch.from_numpy(_tags_with_clean_labels(clean, network.tags, random)).to(learner.device)
    noisy_batches = batches(
        lambda: noisy_samples(noisy, config.draws, 1, random),
        config.clean_batch_size * config.noisy_per_clean,
        at_least=math.inf,
    )

    def losses_of(samples: list[Sample]) -> dict[str, Tensor]:
        if config.method == "fine-tuning":
            batch, labels = _collate(samples, network.widths, learner.device)
            return {"segment": tag_loss(network(batch, learner.generator), labels)}
        batch, labels = _collate(samples + next(noisy_batches), network.widths, learner.device)
        is_noisy = torch.arange(len(labels), device=learner.device)[:, None] >= len(samples)
        logits = network(batch, learner.generator, noisy=is_noisy & has_clean)
        return noise_losses(logits, labels, len(samples), config.alpha)

    def epoch() -> Iterable[list[Sample]]:
        return batches(lambda: clean_samples(clean, random), config.clean_batch_size, at_least=MIN_BATCHES)

    return _fit(learner, epoch, losses_of, on_epoch)


def _fit(
    learner: Learner,
    epoch: Callable[[], Iterable[list[Sample]]],
    losses_of: Callable[[list[Sample]], dict[str, Tensor]],
    on_epoch: OnEpoch,
) -> Classifier:
    fit(learner, lambda: learner.learn(epoch(), losses_of), on_epoch=on_epoch)
    return cast(Classifier, learner.average.module)


def _collate(samples: list[Sample], widths: Widths, device: torch.device) -> tuple[Segments, Tensor]:
    labels = torch.from_numpy(np.array([sample.labels for sample in samples]))
    return gather([sample[:2] for sample in samples], widths, device), labels.to(device)


def _new_classifier(videos: Stream, config: TagConfig, random: np.random.Generator) -> Classifier:
    """A new classifier, with its input sizes and feature means taken from the first videos of the stream."""
    visual, audio, tags = [], [], 0
    for tagged in islice(videos(random), SURVEYED_VIDEOS):
        video, tags = tagged.video, len(tagged.tags)
        visual.append(video.visual.mean(axis=0))
        audio += [video.audio[video.has_audio].mean(axis=0)] if video.has_audio.any() else []
    if not tags:
        raise ValueError(f"expected videos with tags to train on, got {len(visual)} videos and no tag")
    network = Classifier(Widths(len(visual[0]), len(audio[0]) if audio else 0), tags, config)
    network.visual_mean.copy_(torch.from_numpy(np.mean(visual, axis=0)))
    if audio:
        network.audio_mean.copy_(torch.from_numpy(np.mean(audio, axis=0)))
    return network


def _tags_with_clean_labels(clean: Stream, tags: int, random: np.random.Generator) -> NDArray[np.bool_]:
    """(C,): a mask of the tags that are positive in at least one clean segment."""
    found = np.zeros(tags, bool)
    for tagged in clean(random):
        found |= (tagged.labels == 1).any(axis=0)
    if not found.any():
        raise ValueError("expected a clean segment that shows a tag, got none")
    return found
