"""Averages over groups of rows."""

from importlib import import_module
from importlib.util import find_spec

import torch
from torch import Tensor

from .batch import Tokens, Voxels

_scatter = import_module("torch_scatter") if find_spec("torch_scatter") else None


def group_mean(values: Tensor, group: Tensor, groups: int) -> Tensor:
    """[N, C] values and their [N] groups to [groups, C] float32 means; an empty group gives zeros."""
    values = values.float()  # Half precision cannot count the points of a wall.
    if _scatter:
        return _scatter.scatter_mean(values, group, dim=0, dim_size=groups)
    sizes = values.new_zeros(groups).index_add_(0, group, values.new_ones(len(group)))
    index = group[:, None].expand_as(values)
    return values.new_zeros(groups, values.shape[1]).scatter_add(0, index, values) / sizes.clamp(min=1)[:, None]


def pool_tokens(features: Tensor, voxels: Voxels) -> Tokens:
    """Copies [V, C] voxel features to the points, and averages each token's points."""
    per_point = torch.index_select(features, 0, voxels.point_voxel)
    pooled = group_mean(per_point, voxels.point_token, voxels.valid.numel())
    return Tokens(pooled.unflatten(0, voxels.valid.shape), voxels.valid)
