"""From a video's raw features to the normalised, padded tensors that the network reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from movielights.clc_model.config import Config
from movielights.clc_model.video import UNRATED, Video

POSITION_WIDTH = 7  # five Gaussian bumps, and two features for the ends: see `position_features`


@dataclass(frozen=True)
class Widths:
    """A model's input dimensions. `audio` is 0 if it was trained without audio."""

    visual: int
    audio: int

    def check(self, video: Video) -> None:
        if video.visual.shape[1] != self.visual:
            raise ValueError(f"visual: expected width {self.visual}, got {video.visual.shape[1]}")
        if self.audio and video.has_audio.any() and video.audio.shape[1] != self.audio:
            raise ValueError(f"audio: expected width {self.audio}, got {video.audio.shape[1]}")

    def heard(self, video: Video) -> NDArray[np.bool_]:
        """A mask of the shots that have audio which the model can use."""
        return video.has_audio & (self.audio > 0)


class ShotTensors(NamedTuple):
    """A run of shots (T, ...) or a padded batch (B, T, ...). `present` masks padding; `heard`, missing audio."""

    visual: Tensor
    audio: Tensor
    position: Tensor
    present: Tensor
    heard: Tensor
    rated: Tensor
    labels: Tensor

    def cut(self, window: slice) -> ShotTensors:
        return ShotTensors(*(field[window] for field in self))


def normalise(features: NDArray[np.float32], *, centre: bool) -> NDArray[np.float32]:
    """Scale each shot to unit RMS, after subtracting the video's mean if `centre`."""
    features = np.subtract(features, features.mean(axis=0) if centre else 0, dtype=np.float32)
    size = np.sqrt(np.vecdot(features, features) / features.shape[1])
    features /= np.maximum(size, 1e-4)[:, None]
    return features


def position_features(shots: int) -> Tensor:
    """(T, POSITION_WIDTH): five Gaussian bumps over relative position, and closeness to the first and last shot."""
    shot = torch.arange(shots)[:, None]
    bumps = torch.exp(-(((shot + 0.5) / shots - torch.linspace(0, 1, POSITION_WIDTH - 2)) ** 2) / 0.06)
    edge = torch.exp(-shot.clamp(max=40) / 2)
    features = torch.cat([bumps, edge, edge.flip(0)], dim=1)
    return 3 * (features - features.mean(dim=0))  # roughly the scale of the normalised features


def prepare(video: Video, widths: Widths, config: Config) -> ShotTensors:
    widths.check(video)
    heard = widths.heard(video)
    audio = np.zeros((len(video), max(widths.audio, 1)), dtype=np.float32)
    if heard.any():
        audio[heard] = normalise(video.audio[heard], centre=config.centre)
    labels = torch.from_numpy(video.labels.copy())
    return ShotTensors(
        visual=torch.from_numpy(normalise(video.visual, centre=config.centre)),
        audio=torch.from_numpy(audio),
        position=position_features(len(video)),
        present=torch.ones(len(video), dtype=torch.bool),
        heard=torch.from_numpy(heard),
        rated=labels != UNRATED,
        labels=(labels == 1).float(),
    )


def pad(runs: Sequence[ShotTensors], device: torch.device) -> ShotTensors:
    """Right-pad runs into one batch. The masks `present`, `heard` and `rated` are false on the padding."""
    fields = zip(*runs, strict=True)
    return ShotTensors(*(pad_sequence(list(field), batch_first=True).to(device) for field in fields))


def windows(shots: int, size: int | None, *, overlap: int = 1) -> list[slice]:
    """Evenly spaced windows of `size` shots that cover a video about `overlap` times."""
    if size is None or shots <= size:
        return [slice(0, shots)]
    steps = -(-(shots - size) * overlap // size)
    starts = ((shots - size) * step // steps for step in range(steps + 1))
    return [slice(start, start + size) for start in starts]
