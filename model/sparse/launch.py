"""Threads and memory for the CPU kernels."""

from collections.abc import Callable
from math import prod
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor


def launch(kernel: Callable[..., None], *arguments: object) -> None:
    """Runs a parallel kernel on as many threads as torch uses. Its outputs must be contiguous."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != threads:  # Numba's start-up resets the OpenMP pool that both share.
        torch.set_num_threads(threads)
    kernel(*(a.detach().contiguous().numpy() if isinstance(a, Tensor) else a for a in arguments))


def allocate(*shape: int) -> Tensor:
    """Like `torch.empty`, but NumPy asks for huge pages, which spares most page faults."""
    memory = np.empty(prod(shape) + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4  # Vectors that straddle cache lines are slow.
    return torch.from_numpy(memory[start : start + prod(shape)].reshape(shape))


class _Concatenate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.widths = left.shape[1], right.shape[1]
        return torch.cat([left, right], 1, out=allocate(len(left), sum(ctx.widths)))

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, ...]:
        return grads[0].split(ctx.widths, 1)


def concatenate(left: Tensor, right: Tensor) -> Tensor:
    """Joins the channels of [V, C] and [V, C'], on the CPU into memory from `allocate`."""
    return torch.cat([left, right], 1) if left.is_cuda else _Concatenate.apply(left, right)
