"""Threads and memory for the CPU kernels."""

import weakref
from collections import defaultdict, deque
from collections.abc import Callable
from math import prod
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

MAX_SPARE_BYTES = 2**26
_spare: defaultdict[int, deque[np.ndarray]] = defaultdict(lambda: deque(maxlen=4))  # by capacity; 0.5 GB at most


def launch(kernel: Callable[..., None], *arguments: object) -> None:
    """Runs a parallel kernel on as many threads as torch uses. Its outputs must be contiguous."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != threads:  # Numba's start-up resets the OpenMP pool that both share.
        torch.set_num_threads(threads)
    kernel(*(a.detach().contiguous().numpy() if isinstance(a, Tensor) else a for a in arguments))


def allocate(*shape: int) -> Tensor:
    """Like `torch.empty`, but spares the page faults of fresh memory, a tenth of a U-Net's time."""
    size = prod(shape)
    capacity = 1 << (size + 16).bit_length()  # Pages that are never touched cost nothing.
    try:
        memory = _spare[capacity].pop()
    except IndexError:
        memory = np.empty(capacity, np.float32)  # Unlike torch, NumPy asks for huge pages.
    start = -memory.ctypes.data % 64 // 4  # Vectors that straddle cache lines are slow.
    array = memory[start : start + size].reshape(shape)
    if memory.nbytes <= MAX_SPARE_BYTES:
        weakref.finalize(array, _spare[capacity].append, memory)
    return torch.from_numpy(array)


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
