"""PANN Cnn14 at 16 kHz (Kong et al., 2020), batched over sounds of any lengths with no padding in the result."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from movielights.storage.errors import MovieLightsError
from movielights.tasks.encoders.compute import Compute, in_fitting_batches
from movielights.tasks.encoders.convolution import Conv3x3, batch_norm_as_affine, halve
from movielights.tasks.encoders.protocol import Encoder

_SHORTEST_SAMPLES = 4_960  # the fewest that survive the network's poolings
_VALUES_AT_ONCE = 3_000_000  # of one layer's output on a processor, so that they stay in its cache


def stock_cnn14() -> Any:
    """The paper's model from panns-inference, untrained."""
    # Importing the package runs `wget`. An empty module in its place lets its `models` load alone.
    if "panns_inference" not in sys.modules and (package := importlib.util.find_spec("panns_inference")):
        sys.modules["panns_inference"] = importlib.util.module_from_spec(package)
    with torch.random.fork_rng(devices=[]):
        return importlib.import_module("panns_inference.models").Cnn14(16000, 512, 160, 64, 50, 8000, 527).eval()


class Panns(Encoder):
    def __init__(self, weights: Path, compute: Compute) -> None:
        network = stock_cnn14()
        try:
            network.load_state_dict(load_file(weights), assign=True)
        except RuntimeError as error:
            raise MovieLightsError("`panns_weights` is not a checkpoint of Cnn14 at 16 kHz.") from error
        self._compute = compute
        self._blocks = [_Block(getattr(network, f"conv_block{number}"), compute) for number in range(1, 7)]
        self._spectrum, self._to_mel, self._normalise, self._project = (
            layer.to(compute.device)
            for layer in (network.spectrogram_extractor, network.logmel_extractor, network.bn0, network.fc1)
        )

    def embed(self, pieces: Sequence[np.ndarray]) -> np.ndarray:
        """(pieces, 4096): the mean and then the maximum over time of the last block."""
        return in_fitting_batches(self._embed, pieces).numpy()

    @torch.inference_mode()
    def pool(self, means: np.ndarray, peaks: np.ndarray) -> np.ndarray:
        summed = np.split(means, 2, axis=1)[0] + np.split(peaks, 2, axis=1)[1]
        return self._project(torch.from_numpy(summed).to(self._compute.device)).relu().cpu().numpy()

    @torch.inference_mode()
    def _embed(self, pieces: Sequence[np.ndarray]) -> Tensor:
        maps = [self._log_mel(piece) for piece in pieces]
        for block in self._blocks[:-1]:
            maps = [halve(each[None])[0] for each in block(maps)]
        over_time = [each.float().mean(dim=1) for each in self._blocks[-1](maps)]
        return torch.stack([torch.cat([each.mean(dim=0), each.amax(dim=0)]) for each in over_time]).cpu()

    def _log_mel(self, piece: np.ndarray) -> Tensor:
        """(time, 64, 1). A sound too short for the network is mirrored to the least length it takes."""
        samples = torch.from_numpy(np.pad(piece, (0, max(0, _SHORTEST_SAMPLES - len(piece))), "symmetric"))
        mel = self._to_mel(self._spectrum(self._compute.upload(samples)[None]))
        return self._normalise(mel.transpose(1, 3))[0].transpose(0, 1).to(self._compute.dtype)


class _Block:
    """Two convolutions of (time, frequency, channels) maps, joined in time with a row of zeros between."""

    def __init__(self, block: Any, compute: Compute) -> None:
        self._layers = []
        for convolution, norm in ((block.conv1, block.bn1), (block.conv2, block.bn2)):
            scale, shift = batch_norm_as_affine(norm)
            weight = convolution.weight.detach() * scale[:, None, None, None]
            self._layers.append(
                (Conv3x3(weight, compute.device, compute.dtype), shift.to(compute.device, compute.dtype))
            )
        self._values_at_once = _VALUES_AT_ONCE * (100 if compute.on_gpu else 1) // block.conv2.out_channels

    def __call__(self, maps: list[Tensor]) -> Iterator[Tensor]:
        return (result for group in self._groups(maps) for result in self._convolve(group))

    def _groups(self, maps: list[Tensor]) -> Iterator[list[Tensor]]:
        group: list[Tensor] = []
        for each in maps:
            if group and sum(map(len, [*group, each])) * each.shape[1] > self._values_at_once:
                yield group
                group = []
            group.append(each)
        yield group

    def _convolve(self, maps: list[Tensor]) -> list[Tensor]:
        gap = torch.zeros_like(maps[0][:1])
        strip = torch.cat([part for each in maps for part in (each, gap)])
        ends = np.cumsum([len(each) + 1 for each in maps]) - 1
        for convolution, shift in self._layers:
            strip = convolution(strip[None])[0].add_(shift).relu_()
            strip[ends.tolist()] = 0
        return [strip[end - len(each) : end] for each, end in zip(maps, ends, strict=True)]
