"""Training state: a network, its optimiser, an EMA of its weights, and its random generator."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from movielights.clc_model.config import Schedule

MAX_GRADIENT_NORM = 5.0  # the usual bound for LSTMs, whose gradients can explode
_PARTS = ("network", "average", "optimiser", "scaler")


class Learner:
    """Minimises the sum of any named losses. It is shared by the detector and the tag models."""

    def __init__(self, network: nn.Module, config: Schedule, device: torch.device) -> None:
        self.average = AveragedModel(network, device, multi_avg_fn=partial(_average, config.averaging))
        self.average.requires_grad_(False).n_averaged += 1  # count the initial weights as the first term
        self.network = network.to(device)
        self.config, self.device = config, device
        self.generator = torch.Generator().manual_seed(config.seed)
        rates: dict[str, Any] = {"lr": config.learning_rate, "weight_decay": config.weight_decay}
        self.optimiser = (
            torch.optim.SGD(network.parameters(), momentum=0.9, fused=True, **rates)
            if config.optimiser == "sgd"
            else torch.optim.AdamW(network.parameters(), fused=True, **rates)
        )
        if config.optimiser == "sgd":  # fused SGD leaves these uninitialised if the loss scaler skips the first step
            for weights in network.parameters():
                self.optimiser.state[weights]["momentum_buffer"] = torch.zeros_like(weights)
        self.scaler = torch.amp.GradScaler(device.type, enabled=device.type == "cuda")

    def learn[Batch](
        self, batches: Iterable[Batch], losses_of: Callable[[Batch], dict[str, Tensor]]
    ) -> dict[str, float]:
        """Take a step on each batch, in mixed precision on CUDA, and return the mean of each loss."""
        history = []
        for batch in batches:
            with torch.autocast("cuda", dtype=torch.float16, enabled=self.device.type == "cuda"):
                losses = losses_of(batch)
            self._step(torch.stack(list(losses.values())).sum())
            history.append({name: loss.item() for name, loss in losses.items()})
        return {name: sum(step[name] for step in history) / len(history) for name in history[0]}

    def _step(self, loss: Tensor) -> None:
        self.optimiser.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimiser)
        nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM, foreach=True)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.average.update_parameters(self.network)

    def state_dict(self) -> dict[str, Any]:
        state = {name: getattr(self, name).state_dict() for name in _PARTS}
        return state | {"generator": self.generator.get_state()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name in _PARTS:
            getattr(self, name).load_state_dict(state[name])
        self.generator.set_state(state["generator"])


def _average(decay: float, averages: Any, weights: Any, steps: Tensor | int) -> None:
    """An EMA whose decay warms up from a low value, so that the initial weights are soon forgotten."""
    get_ema_multi_avg_fn(min(decay, int(steps) / (int(steps) + 3)))(averages, weights, steps)
