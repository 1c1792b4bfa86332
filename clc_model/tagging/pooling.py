"""Pool a segment's rows (B, T, width) into (B, `outputs`), ignoring rows where the mask `known` (B, T) is false."""

import torch
from torch import Tensor, nn

EXPANSION, GROUPS = 2, 4  # NeXtVLAD's output is EXPANSION / GROUPS times the size of NetVLAD's: here, half


class DBoF(nn.Module):
    """Deep bag of frames (Abu-El-Haija et al.): an up-projection of each row, then max pooling over time."""

    def __init__(self, width: int, clusters: int) -> None:
        super().__init__()
        self.outputs = clusters * width
        self.up = nn.Linear(width, self.outputs)

    def forward(self, x: Tensor, known: Tensor) -> Tensor:
        return (self.up(x).relu() * known[..., None]).amax(dim=1)


def vlad(x: Tensor, assignment: Tensor, centres: Tensor) -> Tensor:
    """Σₜ aₜₖ (xₜ − cₖ) for each cluster k, scaled to a root mean square of 1 within each cluster."""
    residuals = assignment.mT @ x - assignment.sum(dim=1)[..., None] * centres
    return nn.functional.rms_norm(residuals.float(), centres.shape[1:], eps=1e-4).flatten(1)


class NetVLAD(nn.Module):
    """Arandjelović et al.: each row is assigned softly to learned clusters."""

    def __init__(self, width: int, clusters: int) -> None:
        super().__init__()
        self.outputs = clusters * width
        self.assign = nn.Linear(width, clusters)
        self.centres = nn.Parameter(torch.empty(clusters, width))

    def forward(self, x: Tensor, known: Tensor) -> Tensor:
        return vlad(x, self.assign(x).softmax(dim=-1) * known[..., None], self.centres)


class NeXtVLAD(nn.Module):
    """Lin et al.: each row is expanded and split into groups, each with its own attention weight and assignment."""

    def __init__(self, width: int, clusters: int) -> None:
        super().__init__()
        self.outputs = clusters * EXPANSION * width // GROUPS
        self.expand = nn.Linear(width, EXPANSION * width)
        self.attend = nn.Linear(EXPANSION * width, GROUPS)
        self.assign = nn.Linear(EXPANSION * width, GROUPS * clusters)
        self.centres = nn.Parameter(torch.empty(clusters, EXPANSION * width // GROUPS))

    def forward(self, x: Tensor, known: Tensor) -> Tensor:
        x = self.expand(x)
        attention = self.attend(x).sigmoid() * known[..., None]
        assignment = self.assign(x).unflatten(-1, (GROUPS, -1)).softmax(dim=-1) * attention[..., None]
        return vlad(x.unflatten(-1, (GROUPS, -1)).flatten(1, 2), assignment.flatten(1, 2), self.centres)


POOLINGS: dict[str, type[DBoF | NetVLAD | NeXtVLAD]] = {
    "dbof": DBoF,
    "netvlad": NetVLAD,
    "nextvlad": NeXtVLAD,
    "mixnextvlad": NeXtVLAD,
}
