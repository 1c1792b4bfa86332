"""The CLC network of Figure 3: a shared encoder for both modalities, and three branches."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from movielights.clc_model.config import Config
from movielights.clc_model.inputs import POSITION_WIDTH, ShotTensors, Widths
from movielights.clc_model.layers import BiLSTM, Heads, dropout, initialise
from movielights.clc_model.propagation import CrossPropagation


class Logits(NamedTuple):
    """Each (B, T). A network without cleaning has no uni-modal branches."""

    joint: Tensor
    visual: Tensor | None = None
    audio: Tensor | None = None

    def cut(self, runs: slice) -> Logits:
        return Logits(self.joint[runs], *(branch[runs] for branch in self[1:] if branch is not None))


def projection(inputs: int, width: int) -> nn.Module:
    """Equation 1: h, a fully connected layer with ReLU."""
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU())


class Body(nn.Module):
    """Encodes shots as the paper's v̄ (visual) and ā (audio), each (B, T, width). ā is zero where audio is missing."""

    def __init__(self, widths: Widths, config: Config) -> None:
        super().__init__()
        self.config = config
        self.visual = projection(widths.visual, config.width)
        self.audio = projection(max(widths.audio, 1), config.width)
        if config.position:
            self.position = nn.Linear(POSITION_WIDTH, config.width)
        if config.cross_propagation:
            self.to_visual = CrossPropagation(config.width, config.correlation, residual=config.residual)
            self.to_audio = CrossPropagation(config.width, config.correlation, residual=config.residual)

    def forward(self, shots: ShotTensors, generator: torch.Generator | None) -> tuple[Tensor, Tensor]:
        visual = self.visual(dropout(shots.visual, self.config.dropout, generator))
        audio = self.audio(dropout(shots.audio, self.config.dropout, generator))
        if self.config.position:
            position = self.position(dropout(shots.position, self.config.dropout, generator))
            visual, audio = visual + position, audio + position
        if self.config.cross_propagation:
            visual, audio = (
                self.to_visual(visual, shots.present, audio, shots.heard),
                self.to_audio(audio, shots.heard, visual, shots.present),
            )
        return visual, audio * shots.heard[..., None]


class Branch(nn.Module):
    """Equation 9: the temporal model G, giving a logit for each shot."""

    def __init__(self, inputs: int, config: Config) -> None:
        super().__init__()
        self.temporal = BiLSTM(inputs, config.width)
        self.head = Heads(config.width, 1, residual=config.noise_learning)

    def forward(self, x: Tensor, present: Tensor, noisy: Tensor | None) -> Tensor:
        return self.head(self.temporal(x, present), noisy).squeeze(-1).float()


class Network(nn.Module):
    def __init__(self, widths: Widths, config: Config) -> None:
        super().__init__()
        self.widths, self.config = widths, config
        with torch.device("meta"):  # layers built on a real device would draw from the global generator
            self.body = Body(widths, config)
            self.joint = Branch(2 * config.width, config)
            if config.cleaning:
                self.visual, self.audio = (Branch(config.width, config) for _ in range(2))
        self.to_empty(device="cpu")
        initialise(self, torch.Generator().manual_seed(config.seed))

    def forward(
        self,
        shots: ShotTensors,
        generator: torch.Generator | None = None,
        *,
        joint_only: bool = False,
        noisy: Tensor | None = None,
    ) -> Logits:
        """For training only: `generator` enables dropout, and `noisy` (B, 1, 1) adds the residual heads to a run."""
        visual, audio = self.body(shots, generator)
        joint = self.joint(torch.cat([visual, self.config.audio_gain * audio], dim=-1), shots.present, noisy)
        if joint_only or not self.config.cleaning:
            return Logits(joint)
        return Logits(joint, self.visual(visual, shots.present, noisy), self.audio(audio, shots.present, noisy))
