"""Layers over the occupied voxels of a grid.

Features are plain [V, C] tensors. Weights are [K, in, out], where K runs over the kernel's
(x, y, z) offsets with z fastest. Convolutions are cross-correlations, as in `torch.nn.Conv3d`.
"""

from typing import Protocol

import torch
from torch import Tensor, nn

from .norm import BatchNorm


class Grid(Protocol):
    """The occupied voxels at one resolution. Each backend implements this."""

    @property
    def coords(self) -> Tensor:
        """[V, 4] rows of (scene, x, y, z), in the order of the features."""

    def convolve(
        self, features: Tensor, weight: Tensor, residual: Tensor | None = None, norm: BatchNorm | None = None
    ) -> Tensor:
        """A submanifold convolution: the output has the same voxels. `residual` is added to it, and `norm` follows."""

    def downsample(self, features: Tensor, weight: Tensor) -> tuple[Tensor, "Grid"]:
        """A 2³ convolution of stride 2, and the coarser grid that it lands on."""

    def upsample(self, features: Tensor, weight: Tensor) -> Tensor:
        """The transpose of the `downsample` that made this grid."""


class _Kernel(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int = 2, by_fan_out: bool = False) -> None:
        """Weights start as PyTorch's and spconv's do, unless they are scaled `by_fan_out`."""
        super().__init__()
        bound = ((outputs if by_fan_out else inputs) * size**3) ** -0.5
        self.weight = nn.Parameter(torch.empty(size**3, inputs, outputs).uniform_(-bound, bound))


class Conv(_Kernel):
    def __init__(self, inputs: int, outputs: int, size: int = 3) -> None:
        super().__init__(inputs, outputs, size)

    def forward(
        self, features: Tensor, grid: Grid, residual: Tensor | None = None, norm: BatchNorm | None = None
    ) -> Tensor:
        """norm(convolution + residual). Given these, the CPU spares a pass over memory for each."""
        return grid.convolve(features, self.weight, residual, norm)


class Down(_Kernel):
    def forward(self, features: Tensor, grid: Grid) -> tuple[Tensor, Grid]:
        return grid.downsample(features, self.weight)


class Up(_Kernel):
    def forward(self, features: Tensor, coarse: Grid) -> Tensor:
        return coarse.upsample(features, self.weight)
