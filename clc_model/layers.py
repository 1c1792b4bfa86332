"""Layers that ignore padding, and that take an explicit random generator instead of using the global one."""

import torch
from torch import Tensor, nn


class BiLSTM(nn.Module):
    """(B, T, inputs) to (B, T, width), half from each direction.

    Each sequence is reversed within its unpadded length. This equals packing, and is several times faster on a CPU.
    """

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.forwards, self.backwards = (nn.LSTM(inputs, width // 2, batch_first=True) for _ in range(2))

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        steps = torch.arange(x.shape[1], device=x.device)
        mirror = torch.where(present, present.sum(dim=1, keepdim=True) - 1 - steps, steps)[..., None]
        backwards = self.backwards(x.gather(1, mirror.expand_as(x)))[0]
        return torch.cat([self.forwards(x)[0], backwards.gather(1, mirror.expand_as(backwards))], dim=-1)


class Heads(nn.Linear):
    """Noise learning's two heads: a clean head, and a residual head that models the label noise."""

    def __init__(self, inputs: int, outputs: int, *, residual: bool = True) -> None:
        super().__init__(inputs, outputs)
        if residual:
            self.residual = nn.Linear(inputs, outputs)

    def forward(self, x: Tensor, noisy: Tensor | None = None) -> Tensor:
        """The clean head's logits, plus the residual head's where the mask `noisy` is true."""
        clean = super().forward(x)
        return clean if noisy is None else clean + noisy * self.residual(x)


def dropout(x: Tensor, rate: float, generator: torch.Generator | None) -> Tensor:
    """Channel dropout, with one mask for all shots of a run. It is off without a generator, as at inference."""
    if generator is None or rate == 0:
        return x
    kept = torch.rand(len(x), 1, x.shape[-1], generator=generator) >= rate
    return x * (kept / (1 - rate)).to(x.device)


def initialise(network: nn.Module, generator: torch.Generator) -> None:
    """Initialise weights from torch's default distributions, using `generator`. Residual heads start at zero."""
    for name, layer in network.named_modules():
        if name.endswith(".residual") or not isinstance(layer, nn.Linear | nn.LSTM):
            for weights in layer.parameters(recurse=False):
                nn.init.zeros_(weights)
        else:
            bound = (layer.in_features if isinstance(layer, nn.Linear) else layer.hidden_size) ** -0.5
            for weights in layer.parameters(recurse=False):
                nn.init.uniform_(weights, -bound, bound, generator=generator)
