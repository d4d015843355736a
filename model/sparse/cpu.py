"""The CPU backend: the project's own kernels behind autograd."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numba
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from . import kernels
from .rules import MAX_EXTENT, Rules, pack, strided_rules, submanifold_rules

ROWS_PER_PART = 4096  # The weight's gradient is summed in parts whose features stay in cache.
MAX_PARTS = 16


@dataclass
class CpuGrid:
    coords: Tensor
    to_finer: tuple[Rules, Rules] | None = None  # the rules up, and their transpose
    neighbours: dict[int, Rules] = field(default_factory=dict)

    @classmethod
    def from_coords(cls, coords: Tensor) -> Self:
        array = coords.numpy()
        if array.min() < 0 or array.max() >= MAX_EXTENT or (np.diff(pack(array)) <= 0).any():
            raise ValueError(f"voxel coordinates must be distinct, sorted, and in [0, {MAX_EXTENT})")
        return cls(coords)

    def convolve(self, features: Tensor, weight: Tensor) -> Tensor:
        size = round(len(weight) ** (1 / 3))
        if size not in self.neighbours:
            self.neighbours[size] = submanifold_rules(self.coords.numpy(), size)
        return _Convolution.apply(features, weight, self.neighbours[size], self.neighbours[size])

    def downsample(self, features: Tensor, weight: Tensor) -> tuple[Tensor, "CpuGrid"]:
        coords, down, up = strided_rules(self.coords.numpy())
        return _Convolution.apply(features, weight, down, up), CpuGrid(torch.from_numpy(coords), (up, down))

    def upsample(self, features: Tensor, weight: Tensor) -> Tensor:
        assert self.to_finer, "only a grid made by downsample can upsample"
        return _Convolution.apply(features, weight, *self.to_finer)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, rules: Rules, transposed: Rules) -> Tensor:
        # The kernels check no bounds.
        if features.shape != (transposed.rows, weight.shape[1]):
            raise ValueError(f"features {tuple(features.shape)} do not fit the grid and the weight")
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
            _launch(kernels.correlate, sums, features, grad, rules)
            weight_grad = (sums.sum(0) if parts > 1 else sums[0])[..., : weight.shape[2]]
        return features_grad, weight_grad, None, None


def _convolve(features: Tensor, weight: Tensor, rules: Rules) -> Tensor:
    padded = _fill_lanes(weight)
    out = torch.zeros(rules.rows, padded.shape[2])
    _launch(kernels.convolve, out, features, padded, rules)
    return out if padded is weight else out[:, : weight.shape[2]].contiguous()


def _fill_lanes(tensor: Tensor) -> Tensor:
    missing = -tensor.shape[-1] % kernels.LANES
    return F.pad(tensor, (0, missing)) if missing else tensor


def _launch(kernel: Callable[..., None], out: Tensor, left: Tensor, right: Tensor, rules: Rules) -> None:
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != threads:  # Numba's start-up resets the OpenMP pool that both share.
        torch.set_num_threads(threads)
    arrays = (tensor.detach().float().contiguous().numpy() for tensor in (left, right))
    kernel(out.numpy(), *arrays, rules.sources, rules.targets, rules.starts)
