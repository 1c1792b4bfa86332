"""Augmented cross-propagation: equations 2 to 8. Features are (B, T, d) and masks (B, T)."""

from typing import Literal

import torch
from torch import Tensor, nn


class Attention(nn.Module):
    """Equations 2 and 3 when `x` is `context`; equations 4 and 5 when it is the other modality."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(width, width, bias=False) for _ in range(3))

    def forward(self, x: Tensor, context: Tensor, known: Tensor) -> Tensor:
        """softmax(QKᵀ / √d) V over the shots of `context` where the mask `known` is true; zero if there are none."""
        any_known = known.any(dim=1, keepdim=True)
        attended = nn.functional.scaled_dot_product_attention(
            self.query(x), self.key(context), self.value(context), attn_mask=(known | ~any_known)[:, None]
        )
        return attended * any_known[..., None]


def cross_correlation(x: Tensor, other: Tensor) -> Tensor:
    """Equation 6: ReLU(x otherᵀ / √d), of shape (B, T, T)."""
    return torch.relu(x @ other.mT / x.shape[-1] ** 0.5)


def connection_strength(correlation: Tensor, known: Tensor, reduce: Literal["sum", "mean"]) -> Tensor:
    """The factor Σⱼ cᵢⱼ of equations 7 and 8, (B, T, 1). Its `mean` does not grow with the video's length."""
    weights = known[..., None].float()
    if reduce == "mean":
        weights = weights / weights.sum(dim=1, keepdim=True).clamp(min=1)
    return correlation @ weights


class CrossPropagation(nn.Module):
    """Updates one modality's features by self-attention and by cross-attention to the other modality."""

    def __init__(self, width: int, reduce: Literal["sum", "mean"], *, residual: bool) -> None:
        super().__init__()
        self.reduce, self.residual = reduce, residual
        self.within, self.across = Attention(width), Attention(width)
        self.fuse = nn.Sequential(nn.Linear(3 * width, width), nn.ReLU())

    def forward(self, x: Tensor, known: Tensor, other: Tensor, other_known: Tensor) -> Tensor:
        """Equations 7 and 8: f(x, self-attended x, strength × cross-attended x)."""
        strength = connection_strength(cross_correlation(x, other), other_known, self.reduce)
        parts = [x, self.within(x, x, known), strength * self.across(x, other, other_known)]
        fused = self.fuse(torch.cat(parts, dim=-1))
        return x + fused / 2 if self.residual else fused
