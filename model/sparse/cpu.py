"""The CPU backend: the project's own kernels behind autograd."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from . import kernels
from .launch import allocate, launch
from .rules import MAX_EXTENT, TILE, Rules, pack, strided_rules, submanifold_rules, unpack

ROWS_PER_PART = 4096  # The weight's gradient is summed in parts whose features stay in cache.
MAX_PARTS = 16


@dataclass
class CpuGrid:
    keys: np.ndarray  # [V] packed coordinates
    to_finer: tuple[Rules, Rules] | None = None  # the rules up, and their transpose
    neighbours: dict[int, Rules] = field(default_factory=dict)

    @classmethod
    def from_coords(cls, coords: Tensor) -> Self:
        keys = pack(coords.numpy())
        if coords.min() < 0 or coords.max() >= MAX_EXTENT or (keys[1:] <= keys[:-1]).any():
            raise ValueError(f"voxel coordinates must be distinct, sorted, and in [0, {MAX_EXTENT})")
        return cls(keys)

    @property
    def coords(self) -> Tensor:
        return torch.from_numpy(unpack(self.keys))

    def convolve(self, features: Tensor, weight: Tensor) -> Tensor:
        size = round(len(weight) ** (1 / 3))
        rules = self.neighbours.get(size) or submanifold_rules(self.keys, size)
        if size <= 3:  # Only a stem is larger, and its many pairs are needed once.
            self.neighbours[size] = rules
        return Convolution.apply(features, weight, rules, rules)

    def downsample(self, features: Tensor, weight: Tensor) -> tuple[Tensor, "CpuGrid"]:
        keys, down, up = strided_rules(self.keys)
        return Convolution.apply(features, weight, down, up), CpuGrid(keys, (up, down))

    def upsample(self, features: Tensor, weight: Tensor) -> Tensor:
        assert self.to_finer, "only a grid made by downsample can upsample"
        return Convolution.apply(features, weight, *self.to_finer)


class Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, rules: Rules, transposed: Rules) -> Tensor:
        # The kernels check no bounds.
        if features.shape != (transposed.rows, weight.shape[1]):
            raise ValueError(f"features {tuple(features.shape)} do not fit the grid and the weight")
        features = features.float()
        ctx.save_for_backward(features, weight)
        ctx.rules = rules, transposed
        return _convolve(features, weight, rules)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        (features, weight), (rules, transposed), (grad,) = ctx.saved_tensors, ctx.rules, grads
        features_grad = weight_grad = None
        if ctx.needs_input_grad[0]:
            # Submanifold rules are their own transpose once the offsets are mirrored.
            mirrored = weight.flip(0) if rules is transposed else weight
            features_grad = _convolve(grad, mirrored.mT, transposed)
        if ctx.needs_input_grad[1]:
            grad = _fill_lanes(grad)
            parts = min(1 + rules.rows // ROWS_PER_PART, MAX_PARTS)
            sums = torch.zeros(parts, *weight.shape[:2], grad.shape[1])
            launch(kernels.correlate, sums, features, grad, rules.sources, rules.targets, rules.starts)
            weight_grad = (sums.sum(0) if parts > 1 else sums[0])[..., : weight.shape[2]]
        return features_grad, weight_grad, None, None


def _convolve(features: Tensor, weight: Tensor, rules: Rules) -> Tensor:
    padded = _fill_lanes(weight)
    out = allocate(rules.rows, padded.shape[2])
    if out.shape[1] % 128 == 0:  # Rows so far apart would crowd into a few of the cache's sets.
        padded = F.pad(padded, (0, 16))
    # Each thread takes a run of tiles with an equal share of the pairs.
    before_tile = rules.starts[:: len(weight)]
    middles, threads = (before_tile[:-1] + before_tile[1:]) / 2, torch.get_num_threads()
    runs = np.searchsorted(middles, np.arange(threads + 1) * (before_tile[-1] + 1) / threads)
    launch(kernels.convolve, out, features, padded, rules.sources, rules.targets, rules.starts, TILE, runs)
    return out if out.shape[1] == weight.shape[2] else out[:, : weight.shape[2]].clone()


def _fill_lanes(tensor: Tensor) -> Tensor:
    missing = -tensor.shape[-1] % kernels.LANES
    return F.pad(tensor, (0, missing)) if missing else tensor
