"""Checkpoints with generated weights, which cost as much to run as the published ones."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import torch
from safetensors.torch import save_file

from movielights.tasks.encoders.panns import stock_cnn14
from movielights.tasks.encoders.weights import CLIP_MODEL


def write_panns_checkpoint(path: Path) -> Any:
    """Write one in the published format, and give the package's network with those weights."""
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        network = stock_cnn14()
        # Batch norm gets the statistics of some noise, so that each layer's output has a trained one's scale.
        for layer in network.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.train().momentum = 1.0
                layer.weight.uniform_(0.5, 1.5)
                layer.bias.normal_(0, 0.2)
        network(torch.randn(4, 16_000) * torch.logspace(-3, -0.5, 4)[:, None])
    content = {"iteration": 1, "model": network.eval().state_dict(), "sampler": {"pointers": [np.arange(3)]}}
    torch.save(content, saved := io.BytesIO(), _use_new_zipfile_serialization=False)
    path.write_bytes(saved.getvalue().replace(b"numpy._core.multiarray", b"numpy.core.multiarray"))
    return network


def write_clip_checkpoint(path: Path) -> None:
    save_file(open_clip.create_model(CLIP_MODEL).state_dict(), path)
