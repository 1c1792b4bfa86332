"""From a video's raw features to the normalised, padded tensors that the network reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from clc_model.config import Config
from clc_model.video import UNRATED, Video


@dataclass(frozen=True)
class Widths:
    """The feature widths that a model takes. `audio` is 0 for one that was trained without any sound."""

    visual: int
    audio: int

    def check(self, video: Video) -> None:
        if video.visual.shape[1] != self.visual:
            raise ValueError(f"visual: expected width {self.visual}, got {video.visual.shape[1]}")
        if self.audio and video.has_audio.any() and video.audio.shape[1] != self.audio:
            raise ValueError(f"audio: expected width {self.audio}, got {video.audio.shape[1]}")


class Shots(NamedTuple):
    """A run of shots, each field (T, ...); or a padded batch of runs, each field (B, T, ...)."""

    visual: Tensor
    audio: Tensor
    position: Tensor
    present: Tensor
    heard: Tensor
    rated: Tensor
    labels: Tensor

    def cut(self, window: slice) -> "Shots":
        return Shots(*(field[window] for field in self))


def normalise(features: Tensor, *, centre: bool) -> Tensor:
    """Scale each shot to a root mean square of 1, after taking away the video's mean if `centre`."""
    if centre:
        features = features - features.mean(dim=0)
    size = torch.linalg.vector_norm(features, dim=1, keepdim=True) / features.shape[1] ** 0.5
    return features / size.clamp(min=1e-4)


def prepare(video: Video, widths: Widths, config: Config) -> Shots:
    widths.check(video)
    heard = torch.tensor(video.has_audio) & (widths.audio > 0)
    audio = torch.zeros(len(video), max(widths.audio, 1))
    if heard.any():
        sound = torch.from_numpy(video.audio[video.has_audio]).float()
        audio[heard] = normalise(sound, centre=config.centre)
    labels = torch.tensor(video.labels)
    return Shots(
        visual=normalise(torch.tensor(video.visual, dtype=torch.float32), centre=config.centre),
        audio=audio,
        position=(torch.arange(len(video)) + 0.5) / len(video),
        present=torch.ones(len(video), dtype=torch.bool),
        heard=heard,
        rated=labels != UNRATED,
        labels=(labels == 1).float(),
    )


def pad(runs: Sequence[Shots], device: torch.device) -> Shots:
    """One batch. Padding follows each run's last shot and is neither present, heard nor rated."""
    fields = zip(*runs, strict=True)
    return Shots(*(pad_sequence(list(field), batch_first=True).to(device) for field in fields))


def windows(shots: int, size: int | None, *, overlap: int = 1) -> list[slice]:
    """Evenly spaced windows of `size` shots that cover a video about `overlap` times."""
    if size is None or shots <= size:
        return [slice(0, shots)]
    steps = -(-(shots - size) * overlap // size)
    starts = ((shots - size) * step // steps for step in range(steps + 1))
    return [slice(start, start + size) for start in starts]
