"""Lays a backbone's levels out scene by scene, for a decoder that reads several."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .batch import Level, Pyramid, Voxels
from .pooling import group_mean, mapped_mean, pool_tokens
from .sparse import Grid


def build_pyramid(levels: list[tuple[Tensor, Grid]], voxels: Voxels) -> Pyramid:
    """From features and their grids, coarsest first, each at half the next one's resolution."""
    tokens = pool_tokens(levels[-1][0], voxels)
    # Mask logits are linear in token features, so pooling those once stands for pooling every layer's logits.
    carried, source, xyz = tokens.features.detach().flatten(0, 1), voxels.voxel_token, voxels.xyz
    finer, padded = voxels.coords, []
    for features, grid in reversed(levels[:-1]):
        keys, order = _keys(grid.coords).sort()  # A backend may list its voxels in any order.
        parent = torch.searchsorted(keys, _keys(torch.cat([finer[:, :1], finer[:, 1:] // 2], 1)))
        with torch.no_grad():
            carried = mapped_mean(partial(carried.index_select, 0), source, parent, len(keys))
        xyz, finer, source = group_mean(xyz, parent, len(keys)), grid.coords[order], torch.arange(len(keys)).to(parent)
        padded.append(Level(*_by_scene(finer, features.index_select(0, order), carried, xyz)))
    xyz, voxel_token, valid = _by_scene(voxels.coords, voxels.xyz, voxels.voxel_token % voxels.valid.shape[1])
    return Pyramid(tokens.features, tokens.valid, xyz, voxel_token, valid, tuple(reversed(padded)))


def _keys(coords: Tensor) -> Tensor:
    scene, x, y, z = coords.long().unbind(1)
    return scene << 48 | x << 32 | y << 16 | z


def _by_scene(coords: Tensor, *tensors: Tensor) -> list[Tensor]:
    """[V, ...] tensors in the order of sorted `coords`, as [B, V, ...]; then which entries are real."""
    counts = coords[:, 0].bincount().tolist()
    real = torch.ones_like(coords[:, 0], dtype=torch.bool)
    return [pad_sequence(list(tensor.split(counts)), batch_first=True) for tensor in (*tensors, real)]
