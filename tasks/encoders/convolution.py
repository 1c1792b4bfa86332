"""The 3×3 convolution in which TransNetV2 and Cnn14 spend nearly all their time."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Winograd's F(4×4, 3×3), from Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks" (2016):
# a 4×4 tile of output takes 36 multiplications instead of 144. Each matrix acts on a flattened tile.
_INPUT, _FILTER, _OUTPUT = (
    torch.kron(matrix, matrix)
    for matrix in (
        torch.tensor(
            [
                [4.0, 0, -5, 0, 1, 0],
                [0, -4, -4, 1, 1, 0],
                [0, 4, -4, -1, 1, 0],
                [0, -2, -1, 2, 1, 0],
                [0, 2, -1, -2, 1, 0],
                [0, 4, 0, -5, 0, 1],
            ]
        ),
        torch.tensor([[6.0, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24,
        torch.tensor([[1.0, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]),
    )
)
_TILES_AT_ONCE = 192  # small enough to fit in the CPU cache


def batch_norm_as_affine(norm: nn.BatchNorm2d | nn.BatchNorm3d) -> tuple[Tensor, Tensor]:
    """The per-channel scale and shift that equal this batch norm at inference."""
    assert norm.running_var is not None and norm.running_mean is not None
    scale = norm.weight.detach() / (norm.running_var + norm.eps).sqrt()
    return scale, norm.bias.detach() - norm.running_mean * scale


class Conv3x3:
    """A zero-padded convolution of (images, height, width, channels), with weight (out, in, 3, 3).

    Float32 on a CPU uses Winograd's algorithm, which is about twice as fast, but too inaccurate in half precision.
    The largest layers use plain matrix products instead: Winograd would make their weights four times as large,
    and torch's convolution spends longer reordering them on every call than computing with them.
    """

    def __init__(self, weight: Tensor, device: torch.device, dtype: torch.dtype) -> None:
        outputs, inputs = weight.shape[:2]
        if device.type == "cpu" and outputs * inputs >= 1024 * 1024:
            self._apply, self._weight = self._by_columns, weight.permute(2, 3, 1, 0).contiguous().to(dtype)
        elif device.type == "cpu" and dtype == torch.float32 and inputs >= 64:
            transformed = _FILTER @ weight.permute(2, 3, 1, 0).reshape(9, -1)
            self._apply, self._weight = self._by_tiles, transformed.view(36, inputs, outputs)
        else:
            self._apply, self._weight = self._directly, weight.to(device, dtype, memory_format=torch.channels_last)

    def __call__(self, images: Tensor) -> Tensor:
        return self._apply(images)

    def _directly(self, images: Tensor) -> Tensor:
        return functional.conv2d(images.permute(0, 3, 1, 2), self._weight, padding=1).permute(0, 2, 3, 1)

    def _by_columns(self, images: Tensor) -> Tensor:
        height, width = images.shape[1:3]
        padded, columns = functional.pad(images, (0, 0, 0, 0, 1, 1)), []
        for column in range(width):
            first, last = max(0, column - 1), min(width, column + 2)
            taps = self._weight[:, first - column + 1 : last - column + 1].flatten(1, 2)
            rows = [padded[:, row : row + height, first:last].flatten(2) @ taps[row] for row in range(3)]
            columns.append(rows[0] + rows[1] + rows[2])
        return torch.stack(columns, dim=2)

    def _by_tiles(self, images: Tensor) -> Tensor:
        count, height, width, inputs = images.shape
        down, across, outputs = height // 4 + 1, -(-width // 4), self._weight.shape[2]

        # Stack the images vertically, with at least one row of zero padding between them.
        column = images.new_zeros(count * down * 4 + 2, across * 4 + 2, inputs)
        column[1:-1].unflatten(0, (count, -1))[:, :height, 1 : width + 1] = images
        tiles = column.unfold(0, 6, 4).unfold(1, 6, 4).permute(3, 4, 0, 1, 2)

        result = images.new_empty(count * down, 4, across, 4, outputs)
        rows = max(1, _TILES_AT_ONCE // across)
        for some, target in zip(tiles.split(rows, dim=2), result.split(rows), strict=True):
            products = (_INPUT @ some.reshape(36, -1)).view(36, -1, inputs) @ self._weight
            target[:] = (_OUTPUT @ products.view(36, -1)).view(4, 4, -1, across, outputs).permute(2, 0, 3, 1, 4)
        return result.view(count, down * 4, across * 4, outputs)[:, :height, :width]


def halve(images: Tensor) -> Tensor:
    """2×2 average pooling of (images, height, width, channels)."""
    return functional.avg_pool2d(images.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)
