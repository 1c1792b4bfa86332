"""The segment classifier of Figures 1 and 2, and the attention of section 3.3."""

import torch
from torch import Tensor, nn

from movielights.clc_model.inputs import Widths
from movielights.clc_model.layers import Heads, dropout, initialise
from movielights.clc_model.tagging.config import TagConfig
from movielights.clc_model.tagging.pooling import POOLINGS
from movielights.clc_model.tagging.segments import Segments

MIXED_EXPERTS = 3  # in MixNeXtVLAD; each costs as much as a whole NeXtVLAD
ATTENTION_WIDTH = 32  # query and key size; small, as attention only weights a few segments


class Expert(nn.Module):
    """Pools each modality separately, then applies a joint hidden layer, context gating, and the two heads."""

    def __init__(self, inputs: list[int], tags: int, config: TagConfig) -> None:
        super().__init__()
        hidden, pools = 2 * config.width, [POOLINGS[config.pooling](config.width, config.clusters) for _ in inputs]
        self.projections = nn.ModuleList(nn.Linear(width, config.width) for width in inputs)
        self.pools = nn.ModuleList(pools)
        self.hidden = nn.Linear(sum(pool.outputs for pool in pools), hidden)
        self.gate = nn.Sequential(nn.Linear(hidden, hidden // 8), nn.ReLU(), nn.Linear(hidden // 8, hidden))
        self.head = Heads(hidden, tags)

    def forward(self, modalities: list[tuple[Tensor, Tensor]], noisy: Tensor | None) -> tuple[Tensor, Tensor]:
        """Logits (B, C), and the features (B, hidden) that they come from."""
        parts = zip(self.projections, self.pools, modalities, strict=True)
        hidden = self.hidden(torch.cat([pool(project(x), known) for project, pool, (x, known) in parts], dim=-1))
        hidden = nn.functional.layer_norm(hidden, hidden.shape[1:]).relu()
        features = hidden * self.gate(hidden).sigmoid()
        return self.head(features, noisy).float(), features


class SegmentAttention(nn.Module):
    """Self-attention weights (B, S) for S segments (B, S, inputs): the mean over rows of softmax(QKᵀ / √d)."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.query, self.key = (nn.Linear(inputs, ATTENTION_WIDTH) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        return (self.query(x) @ self.key(x).mT / ATTENTION_WIDTH**0.5).softmax(dim=-1).mean(dim=1)


class Classifier(nn.Module):
    """Gives logits (B, outputs, C). The first output is the prediction; MixNeXtVLAD adds those of its experts."""

    visual_mean: Tensor
    audio_mean: Tensor

    def __init__(self, widths: Widths, tags: int, config: TagConfig) -> None:
        super().__init__()
        self.widths, self.tags, self.config = widths, tags, config
        inputs = [width for width in (widths.visual, widths.audio) if width]
        experts = MIXED_EXPERTS if config.pooling == "mixnextvlad" else 1
        with torch.device("meta"):  # layers built on a real device would draw from the global generator
            self.experts = nn.ModuleList(Expert(inputs, tags, config) for _ in range(experts))
            if experts > 1:
                self.mixer = nn.Linear(sum(inputs), experts)
            if config.segments > 1 and config.attention != "mean":
                self.attention = SegmentAttention(tags if config.attention == "late" else experts * 2 * config.width)
        self.to_empty(device="cpu")
        initialise(self, torch.Generator().manual_seed(config.seed))
        self.register_buffer("visual_mean", torch.zeros(widths.visual))
        self.register_buffer("audio_mean", torch.zeros(widths.audio))

    def forward(
        self, batch: Segments, generator: torch.Generator | None = None, *, noisy: Tensor | None = None, bag: int = 1
    ) -> Tensor:
        """For training only: `generator` enables dropout, and the mask `noisy` (B, C) adds the residual head.

        If `bag` > 1, every `bag` consecutive segments are combined into one row of the result.
        """
        modalities = [(batch.visual - self.visual_mean, torch.ones_like(batch.heard))]
        modalities += [(batch.audio - self.audio_mean, batch.heard)] if self.widths.audio else []
        modalities = [(dropout(_scaled(x, known), self.config.dropout, generator), known) for x, known in modalities]
        outputs, features = zip(*(expert(modalities, noisy) for expert in self.experts), strict=True)
        logits = torch.stack(outputs, dim=1)
        if len(self.experts) > 1:
            shares = self.mixer(torch.cat([x.mean(dim=1) for x, _ in modalities], dim=-1)).softmax(dim=-1)
            logits = torch.cat([(shares[..., None] * logits).sum(dim=1, keepdim=True), logits], dim=1)
        if bag == 1:
            return logits
        return self._combine(logits.unflatten(0, (-1, bag)), torch.cat(features, dim=-1).unflatten(0, (-1, bag)))

    def _combine(self, logits: Tensor, features: Tensor) -> Tensor:
        """Early attention weighs the segments by their features, and late attention by their scores."""
        if self.config.attention == "mean":
            return logits.mean(dim=1)
        weights = self.attention(features if self.config.attention == "early" else logits[:, :, 0])
        return (weights[..., None, None] * logits).sum(dim=1)


def _scaled(x: Tensor, known: Tensor) -> Tensor:
    """Scale each row to unit RMS, or to zero where `known` is false."""
    return x * (known[..., None] * x.shape[-1] ** 0.5 / x.norm(dim=-1, keepdim=True).clamp(min=1e-4))
