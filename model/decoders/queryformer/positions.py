"""Choosing positions in a scene, and encoding them."""

import math
from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from numba import njit
from torch import Tensor, nn

MAX_THREAD_BITS = 9  # The released kernel has up to 512 threads.


class Fourier(nn.Module):
    frequencies: Tensor
    phase: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("frequencies", torch.randn(3, width // 2))
        # A cosine is a shifted sine, which spares joining two large arrays.
        self.register_buffer("phase", torch.tensor([0, math.pi / 2]).repeat_interleave(width // 2), persistent=False)

    def within(self, xyz: Tensor, valid: Tensor) -> Callable[[Tensor], Tensor]:
        """Encodes [B, any, 3] positions as [B, any, D] sines and cosines, scaled to the `valid` ones of [B, V, 3]."""
        # Padding comes after a scene's first entry.
        low, high = xyz.where(valid[..., None], xyz[:, :1]).mT.contiguous()[:, None].aminmax(dim=3)
        scale, frequencies = 2 * math.pi / (high - low).clamp(min=1e-3), self.frequencies.T.repeat(2, 1)

        def encode(positions: Tensor) -> Tensor:
            with torch.autocast(xyz.device.type, enabled=False):  # Half precision would blur the angles.
                return F.linear((positions - low) * scale, frequencies, self.phase).sin_()

        return encode


def farthest_points(xyz: np.ndarray, count: int) -> np.ndarray:
    """[count, 3] of the [V, 3] positions, starting at the first. If there are too few, the first is repeated."""
    return xyz[_farthest(*map(np.ascontiguousarray, xyz.T), count)]


def farthest_cells(cells: np.ndarray, count: int) -> np.ndarray:
    """[count] rows of [V, 4] cells and their first points, as the released Mask3D's CUDA kernel would choose them.

    It starts at the file's first point and passes over the cell at the origin. Distances between cells often tie. The
    kernel deals the voxels to its threads in turn, and pairs those up by halves, so a tie goes to the thread whose
    number is lowest when read from its last bit.
    """
    in_file_order = np.argsort(cells[:, 3])
    bits = min(len(cells).bit_length() - 1, MAX_THREAD_BITS)
    threads = np.arange(2**bits).reshape([2] * bits).T.ravel()  # Reversing the axes reverses the bits.
    places = (threads[:, None] + np.arange(0, len(cells), 2**bits)).ravel()
    rows = in_file_order[places[places < len(cells)]]
    xyz = cells[:, :3].take(rows, 0)
    eligible = xyz.any(1)
    eligible[0] = True
    x, y, z = np.ascontiguousarray((xyz[eligible] - xyz[0]).T, np.float32)
    return rows[eligible][_farthest(x, y, z, count)]


@njit(cache=True, nogil=True)
def _farthest(x: np.ndarray, y: np.ndarray, z: np.ndarray, count: int) -> np.ndarray:
    chosen = np.zeros(count, np.int64)
    # Distances are compared by their bits, as integers, whose maximum the compiler can vectorise.
    nearest = np.full(len(x), np.iinfo(np.int32).max, np.int32)
    for step in range(1, count):
        last, best = chosen[step - 1], np.int32(0)
        cx, cy, cz = x[last], y[last], z[last]
        for i in range(len(x)):
            distance = np.float32((x[i] - cx) * (x[i] - cx) + (y[i] - cy) * (y[i] - cy) + (z[i] - cz) * (z[i] - cz))
            nearest[i] = min(nearest[i], distance.view(np.int32))
            best = max(best, nearest[i])
        for i in range(len(x)):
            if nearest[i] == best:
                chosen[step] = i
                break
    return chosen
