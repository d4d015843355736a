"""Choosing positions in a scene, and encoding them."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from numba import njit
from torch import Tensor, nn


class Fourier(nn.Module):
    frequencies: Tensor
    phase: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("frequencies", torch.randn(3, width // 2))
        # A cosine is a shifted sine, which spares joining two large arrays.
        self.register_buffer("phase", torch.tensor([0, math.pi / 2]).repeat_interleave(width // 2), persistent=False)

    def forward(self, xyz: Tensor, bounds: Tensor) -> Tensor:
        """[B, any, 3] positions, scaled to their scene's [B, 2, 3] bounds, as [B, any, D] sines and cosines."""
        low, high = bounds[:, :1], bounds[:, 1:]
        scaled = (xyz - low) * (2 * math.pi / (high - low).clamp(min=1e-3))
        with torch.autocast(xyz.device.type, enabled=False):  # Half precision would blur the angles.
            return F.linear(scaled, self.frequencies.T.repeat(2, 1), self.phase).sin_()


def bounds_of(xyz: Tensor, valid: Tensor) -> Tensor:
    """[B, V, 3] to the [B, 2, 3] lowest and highest corners. Padding comes after a scene's first entry."""
    by_axis = xyz.where(valid[..., None], xyz[:, :1]).mT.contiguous()
    return torch.stack([by_axis.amin(2), by_axis.amax(2)], 1)


def farthest_points(xyz: Tensor, allowed: Tensor, counts: list[int]) -> Tensor:
    """[B, max(counts), 3] of the `allowed` [B, V] positions, starting at the first; zeros past a scene's count.

    A scene with too few repeats its first.
    """
    chosen = np.zeros((len(xyz), max(counts), 3), np.float32)
    for scene, (points, kept, count) in enumerate(zip(xyz.cpu().numpy(), allowed.cpu().numpy(), counts)):
        if count:
            candidates = points.compress(kept, 0)
            chosen[scene, :count] = candidates[_farthest(*map(np.ascontiguousarray, candidates.T), count)]
    return torch.from_numpy(chosen).to(xyz.device)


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
