"""Batch normalisation and ReLU over voxels. The CPU does both in one pass over memory."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numba import njit, prange
from torch import Tensor, nn

from .launch import allocate, launch

BAND = 256  # rows summed together in float32; fixed, so that sums do not depend on the threads


class BatchNorm(nn.BatchNorm1d):
    running_mean: Tensor
    running_var: Tensor
    momentum: float

    def __init__(self, width: int, eps: float = 1e-5, momentum: float = 0.1, relu: bool = True) -> None:
        super().__init__(width, eps, momentum)
        self.relu = relu

    def forward(self, features: Tensor) -> Tensor:
        """[V, C] to [V, C]."""
        if features.is_cuda:
            return self.unfused(features)
        if features.shape[1] != self.num_features:
            raise ValueError(f"{features.shape[1]} channels, not {self.num_features}")
        mean, variance, rows = self.running_mean, self.running_var, len(features)
        if measured := self._measures(features):
            mean, variance = _moments(features.detach())
            self.running_mean.lerp_(mean, self.momentum)
            self.running_var.lerp_(variance * rows / (rows - 1), self.momentum)
        floor = np.float32(0 if self.relu else -np.inf)
        spread = (variance + self.eps).rsqrt()
        return _Normalise.apply(features.float(), self.weight, self.bias, mean, spread, floor, measured)

    def folded(self) -> Tensor:
        """In evaluation, as a [3, C] scale, shift and floor."""
        scale = self.weight * (self.running_var + self.eps).rsqrt()
        floor = torch.full_like(scale, 0 if self.relu else -torch.inf)
        return torch.stack([scale, self.bias - self.running_mean * scale, floor])

    def unfused(self, features: Tensor) -> Tensor:
        statistics = self.running_mean, self.running_var, self.weight, self.bias
        normed = F.batch_norm(features, *statistics, self._measures(features), self.momentum, self.eps)
        return F.relu(normed, inplace=True) if self.relu else normed

    def _measures(self, features: Tensor) -> bool:
        return self.training and len(features) > 1  # A small scene can shrink to one voxel, which has no variance.


class _Normalise(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, spread: Tensor, floor: float, measured: bool
    ) -> Tensor:
        out, scale = allocate(*x.shape), weight * spread
        launch(_affine, out, x, mean, scale, bias, floor)
        ctx.save_for_backward(x, bias, mean, spread, scale)  # The output is cheaper to work out again than to read.
        ctx.floor, ctx.measured = floor, measured
        return out

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        x, bias, mean, spread, scale = ctx.saved_tensors
        grad = grads[0].contiguous()
        bias_grad, moment = _band_sums(_band_gradients, x, mean, grad, scale, bias, ctx.floor)
        share = ctx.measured / len(x)  # Measured statistics depend on the input too.
        x_grad, offset, slope = allocate(*x.shape), bias_grad * share, moment * spread**2 * share
        launch(_input_gradient, x_grad, x, mean, grad, bias, ctx.floor, scale, offset, slope)
        return x_grad, moment * spread, bias_grad, None, None, None, None


def _moments(x: Tensor) -> tuple[Tensor, Tensor]:
    # Summing around a rough mean keeps float32 from cancelling.
    rough = x[:: -(-len(x) // BAND)].mean(0)
    first, second = _band_sums(_band_moments, x, rough) / len(x)
    return rough + first, (second - first**2).clamp(min=0)


def _band_sums(kernel: Callable[..., None], x: Tensor, *others: object) -> Tensor:
    """The [2, C] sums that `kernel` takes over x [V, C]."""
    bands = torch.zeros(-(-len(x) // BAND), 2, x.shape[1])
    launch(kernel, bands, x, *others)
    return bands.sum(0)


Array = np.ndarray


@njit(cache=True, nogil=True, parallel=True)
def _band_moments(bands: Array, x: Array, centre: Array) -> None:
    for band in prange(len(bands)):
        for row in range(band * BAND, min((band + 1) * BAND, len(x))):
            for c in range(x.shape[1]):
                bands[band, 0, c] += x[row, c] - centre[c]
                bands[band, 1, c] += (x[row, c] - centre[c]) * (x[row, c] - centre[c])


@njit(cache=True, nogil=True, parallel=True)
def _affine(out: Array, x: Array, mean: Array, scale: Array, bias: Array, floor: float) -> None:
    for row in prange(len(x)):
        for c in range(x.shape[1]):
            value = (x[row, c] - mean[c]) * scale[c] + bias[c]
            out[row, c] = floor if value < floor else value  # A NaN passes through.


@njit(cache=True, nogil=True, parallel=True)
def _band_gradients(bands: Array, x: Array, mean: Array, grad: Array, scale: Array, bias: Array, floor: float) -> None:
    for band in prange(len(bands)):
        for row in range(band * BAND, min((band + 1) * BAND, len(x))):
            for c in range(x.shape[1]):
                passed = grad[row, c] * np.float32((x[row, c] - mean[c]) * scale[c] + bias[c] > floor)
                bands[band, 0, c] += passed
                bands[band, 1, c] += passed * (x[row, c] - mean[c])


@njit(cache=True, nogil=True, parallel=True)
def _input_gradient(
    x_grad: Array, x: Array, mean: Array, grad: Array, bias: Array, floor: float, scale: Array, offset: Array,
    slope: Array,
) -> None:  # fmt: skip
    for row in prange(len(x)):
        for c in range(x.shape[1]):
            passed = grad[row, c] * np.float32((x[row, c] - mean[c]) * scale[c] + bias[c] > floor)
            x_grad[row, c] = scale[c] * (passed - offset[c] - slope[c] * (x[row, c] - mean[c]))
