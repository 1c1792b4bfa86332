"""Multi-modality sample cleaning: small-loss selection of the labels that the multi-modal branch trains on."""

import math

import torch
from torch import Tensor


def small_loss(losses: Tensor, candidates: Tensor, share: float) -> Tensor:
    """Algorithm 1's arg min: a mask of the `share` (τ) of `candidates` with the smallest losses."""
    count = math.ceil(round(share * int(candidates.sum()), 6))
    order = losses.detach().masked_fill(~candidates, torch.inf).flatten().argsort(stable=True)
    return order.argsort().view_as(candidates) < count


def clean_samples(visual: Tensor, audio: Tensor, rated: Tensor, heard: Tensor, share: float) -> Tensor:
    """Algorithm 1: N' = Nᵛ ∪ Nᵃ, from the uni-modal losses. A shot with no audio can only be in Nᵛ."""
    return small_loss(visual, rated, share) | small_loss(audio, rated & heard, share)
