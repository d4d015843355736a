"""Averages over groups of rows."""

from collections.abc import Callable
from functools import partial, reduce
from importlib import import_module
from importlib.util import find_spec

import torch
from torch import Tensor

from .batch import Tokens, Voxels

SLICE = 2**20  # rows; more than a training batch has
_scatter = import_module("torch_scatter") if find_spec("torch_scatter") else None


def group_sum(values: Tensor, group: Tensor, groups: int) -> Tensor:
    """[N, C] values and their [N] groups to [groups, C] float32 sums."""
    values = values.float()  # Half precision cannot count the points of a wall.
    if _scatter:
        return _scatter.scatter_sum(values, group, dim=0, dim_size=groups)
    return values.new_zeros(groups, values.shape[1]).scatter_add_(0, group[:, None].expand_as(values), values)


def group_mean(values: Tensor, group: Tensor, groups: int) -> Tensor:
    """An empty group gives zeros."""
    return group_sum(values, group, groups) / _sizes(group, groups)


def mapped_mean(rows: Callable[[Tensor], Tensor], inputs: Tensor, group: Tensor, groups: int) -> Tensor:
    """group_mean(rows(inputs), ...), without holding all of those rows at once."""
    parts = (group_sum(rows(some), own, groups) for some, own in zip(inputs.split(SLICE), group.split(SLICE)))
    return reduce(torch.add, parts) / _sizes(group, groups)


def pool_tokens(features: Tensor, voxels: Voxels) -> Tokens:
    """Copies [V, C] voxel features to the points, and averages each token's points."""
    pooled = mapped_mean(
        partial(features.index_select, 0), voxels.point_voxel, voxels.point_token, voxels.valid.numel()
    )
    return Tokens(pooled.unflatten(0, voxels.valid.shape), voxels.valid)


def _sizes(group: Tensor, groups: int) -> Tensor:
    ones = torch.ones(len(group), device=group.device)
    return ones.new_zeros(groups).index_add_(0, group, ones).clamp(min=1)[:, None]
