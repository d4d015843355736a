"""The CPU backend: the project's own kernels behind autograd."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from . import kernels
from .launch import allocate, launch
from .norm import BatchNorm
from .rules import MAX_EXTENT, Rules, pack, strided_rules, submanifold_rules, unpack

ROWS_PER_PART = 4096  # The weight's gradient is summed in parts whose features stay in cache.
MAX_PARTS = 16
NOTHING = np.empty((0, 0), np.float32)
_in_bfloat16 = ContextVar("in_bfloat16", default=False)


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

    def convolve(
        self, features: Tensor, weight: Tensor, residual: Tensor | None = None, norm: BatchNorm | None = None
    ) -> Tensor:
        size = round(len(weight) ** (1 / 3))
        rules = self.neighbours.get(size) or submanifold_rules(self.keys, size)
        if size <= 3:  # Only a stem is larger, and its many pairs are needed once.
            self.neighbours[size] = rules
        if norm and not (norm.training or torch.is_grad_enabled()):  # It is done while each tile is in cache.
            _check(features, weight, rules)
            return _convolve(
                features.float(), _laid_out(weight, features.float()), weight.shape[2], rules, residual, norm.folded()
            )
        out = Convolution.apply(features, weight, rules, rules, residual)
        return norm(out) if norm else out

    def downsample(self, features: Tensor, weight: Tensor) -> tuple[Tensor, "CpuGrid"]:
        keys, down, up = strided_rules(self.keys)
        return Convolution.apply(features, weight, down, up, None), CpuGrid(keys, (up, down))

    def upsample(self, features: Tensor, weight: Tensor) -> Tensor:
        assert self.to_finer, "only a grid made by downsample can upsample"
        return Convolution.apply(features, weight, *self.to_finer, None)


@contextmanager
def bfloat16_products() -> Iterator[None]:
    """Around a step's two passes: wide convolutions round their factors to bfloat16, and sum in float32."""
    token = _in_bfloat16.set(kernels.HAS_BFLOAT16)
    try:
        yield
    finally:
        _in_bfloat16.reset(token)


class Convolution(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, features: Tensor, weight: Tensor, rules: Rules, transposed: Rules, residual: Tensor | None
    ) -> Tensor:
        _check(features, weight, transposed)
        # A stem's inputs may be positions, which need the precision.
        half = _in_bfloat16.get() and all(width >= 16 and width % 2 == 0 for width in weight.shape[1:])
        features = _rounded(features) if half else features.float()
        ctx.save_for_backward(features, weight)
        ctx.rules = rules, transposed
        return _convolve(features, _laid_out(weight, features), weight.shape[2], rules, residual)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        features, weight = ctx.saved_tensors
        rules, transposed = ctx.rules
        grad = _fill_lanes(grads[0])
        grad = _rounded(grad) if features.dtype == torch.bfloat16 else grad
        features_grad = weight_grad = None
        if ctx.needs_input_grad[0]:
            # Submanifold rules are their own transpose once the offsets are mirrored.
            laid_out = _laid_out(weight, grad, transposed=True, mirrored=rules is transposed)
            features_grad = _convolve(grad, laid_out, weight.shape[1], transposed)
        if ctx.needs_input_grad[1]:
            parts = min(1 + rules.rows // ROWS_PER_PART, MAX_PARTS)
            sums = allocate(parts, *weight.shape[:2], grad.shape[1]).zero_()
            launch(kernels.correlate, sums, _bits(features), _bits(grad), rules.sources, rules.targets, rules.starts)
            weight_grad = sums.sum(0)[..., : weight.shape[2]]
        return features_grad, weight_grad, None, None, grads[0] if ctx.needs_input_grad[4] else None


def _check(features: Tensor, weight: Tensor, transposed: Rules) -> None:
    """The kernels check no bounds."""
    if features.shape != (transposed.rows, weight.shape[1]):
        raise ValueError(f"features {tuple(features.shape)} do not fit the grid and the weight")


def _laid_out(weight: Tensor, features: Tensor, transposed: bool = False, mirrored: bool = False) -> Tensor:
    """[K, in, out] as the kernel reads it with these [V, C] features: padded, and for bfloat16 in pairs of rows."""
    paired, columns = features.dtype == torch.bfloat16, weight.shape[1 if transposed else 2]
    stride = columns + -columns % kernels.LANES
    if stride % 128 == 0:  # Rows so far apart would crowd into a few of the cache's sets.
        stride += 16
    if weight.mT.is_contiguous() and not weight.is_contiguous():  # a linear layer's
        weight, transposed = weight.mT, not transposed
    if stride == columns and not (paired or transposed):
        return weight
    out = allocate(len(weight), features.shape[1] // 2 if paired else features.shape[1], stride)
    launch(kernels.lay_out, out.view(torch.uint32), weight.detach().view(torch.uint32), paired, transposed, mirrored)
    return out.view(torch.uint32) if paired else out


def _convolve(
    features: Tensor,
    laid_out: Tensor,
    outputs: int,
    rules: Rules,
    residual: Tensor | None = None,
    finish: Tensor | None = None,
) -> Tensor:
    """`finish` [3, outputs] is a scale, a shift and a floor for the sums."""
    out = allocate(rules.rows, outputs + -outputs % kernels.LANES)
    if residual is not None and residual.shape != (rules.rows, outputs):
        raise ValueError(f"the residual {tuple(residual.shape)} does not fit the output")
    features = features.view(laid_out.dtype)
    # Each thread takes a run of tiles with an equal share of the pairs.
    before_tile = rules.starts[:: len(laid_out)]
    middles, threads = (before_tile[:-1] + before_tile[1:]) / 2, torch.get_num_threads()
    runs = np.searchsorted(middles, np.arange(threads + 1) * (before_tile[-1] + 1) / threads)
    extras = (NOTHING if extra is None else _fill_lanes(extra.float()) for extra in (residual, finish))
    launch(kernels.convolve, out, features, laid_out, rules.sources, rules.targets, rules.starts, runs, *extras)
    return out if out.shape[1] == outputs else out[:, :outputs].clone()


def _rounded(features: Tensor) -> Tensor:
    """[V, C] as bfloat16, for an even C."""
    return allocate(len(features), features.shape[1] // 2).view(torch.bfloat16).copy_(features)


def _bits(features: Tensor) -> Tensor:
    """NumPy has no bfloat16."""
    return features.view(torch.uint16) if features.dtype == torch.bfloat16 else features


def _fill_lanes(tensor: Tensor) -> Tensor:
    missing = -tensor.shape[-1] % kernels.LANES
    return F.pad(tensor, (0, missing)) if missing else tensor
