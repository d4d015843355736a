"""Pads a backbone's levels scene by scene, for a decoder that reads several."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from ..batch import Level, LevelIndex, Pyramid, PyramidIndex, Voxels
from ..layers.pooling import group_mean, mapped_mean, pool_tokens
from ..sparse import Grid

HALVABLE = ~0x1_0001_0001  # A key without the lowest bit of x, y and z.
SCENE_SHIFT = 48


def index_pyramid(voxels: Voxels, levels: int) -> PyramidIndex:
    """Where the voxels of each coarser level go. This needs no network, so the loader does it, on the host."""
    keys, xyz = _keys(voxels.coords).numpy(), voxels.xyz
    slots, valid = _slots(keys)
    voxel_token = _padded(voxels.voxel_token % voxels.valid.shape[1], slots, valid)
    finest = _padded(xyz, slots, valid), voxel_token, valid
    cells = None if voxels.cells is None else _padded(voxels.cells, slots, valid)
    coarser = []
    for _ in range(levels):
        scene = keys >> SCENE_SHIFT << SCENE_SHIFT
        keys, inverse = np.unique(scene | ((keys - scene) & HALVABLE) >> 1, return_inverse=True)
        parent = torch.from_numpy(inverse)
        slots, valid = _slots(keys)
        xyz = group_mean(xyz, parent, len(keys))
        coarser.append(LevelIndex(torch.from_numpy(keys), slots, slots[parent], _padded(xyz, slots, valid), valid))
    return PyramidIndex(*finest, tuple(reversed(coarser)), cells)


def build_pyramid(levels: list[tuple[Tensor, Grid]], voxels: Voxels) -> Pyramid:
    """From features and their grids, coarsest first, each at half the next one's resolution."""
    index = voxels.index
    assert index, "the voxels need the backbone's `prepare`"
    tokens = pool_tokens(levels[-1][0], voxels)
    # Mask logits are linear in token features, so pooling those once stands for pooling every layer's logits.
    carried = tokens.features.detach().flatten(0, 1)
    source = voxels.voxel_token
    padded = []
    for (features, grid), level in zip(levels[-2::-1], reversed(index.levels), strict=True):
        with torch.no_grad():
            carried = mapped_mean(partial(carried.index_select, 0), source, level.parents, level.valid.numel())
        slots = level.slots[torch.searchsorted(level.keys, _keys(grid.coords))]  # A backend has its own order.
        features = _padded(features, slots, level.valid)
        source = level.slots
        padded.append(Level(features, carried.unflatten(0, level.valid.shape), level.xyz, level.valid))
    finest = index.xyz, index.voxel_token, index.valid
    return Pyramid(tokens.features, tokens.valid, *finest, tuple(reversed(padded)), index.cells, anchors=voxels.anchors)


def _keys(coords: Tensor) -> Tensor:
    """[V, 4] coordinates as [V] numbers that sort as the rows do, with 16 bits for each column."""
    return coords.flip(1).short().view(torch.int64)[:, 0]


def _slots(keys: np.ndarray) -> tuple[Tensor, Tensor]:
    """Each sorted key's [V] index into a flattened [B, K], and which of those [B, K] are taken."""
    counts = np.bincount(keys >> SCENE_SHIFT)
    valid = np.arange(counts.max()) < counts[:, None]
    return torch.from_numpy(np.flatnonzero(valid)), torch.from_numpy(valid)


def _padded(rows: Tensor, slots: Tensor, valid: Tensor) -> Tensor:
    """[V, ...] to [B, K, ...], with zeros on padding."""
    return rows.new_zeros(valid.numel(), *rows.shape[1:]).index_copy_(0, slots, rows).unflatten(0, valid.shape)
