"""Averages over groups of rows."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import torch
from torch import Tensor

from ..batch import Tokens, Voxels

CACHED_ROWS = 2**12
_scatter = import_module("torch_scatter") if find_spec("torch_scatter") else None


def group_mean(values: Tensor, group: Tensor, groups: int) -> Tensor:
    """[N, C] values and their [N] groups to [groups, C] float32 means; an empty group gives zeros."""
    return _add(values, group, values.new_zeros(groups, values.shape[1], dtype=torch.float32)) / _sizes(group, groups)


def mapped_mean(rows: Callable[[Tensor], Tensor], inputs: Tensor, group: Tensor, groups: int) -> Tensor:
    """The `group_mean` of [..., N, C] `rows(inputs)`, by [..., N] groups.

    Without gradients to keep, the CPU takes slices that fit its cache, and never holds all the rows.
    """
    axis, whole = group.ndim - 1, torch.is_grad_enabled() or not group.is_cpu
    size = max(1, group.shape[axis] if whole else CACHED_ROWS * group.shape[axis] // group.numel())
    sums = None
    for some, own in zip(inputs.split(size, axis), group.split(size, axis)):
        values = rows(some).flatten(0, axis)
        sums = values.new_zeros(groups, values.shape[1], dtype=torch.float32) if sums is None else sums
        sums = _add(values, own.flatten(), sums)
    assert sums is not None
    return sums / _sizes(group.flatten(), groups)


def pool_tokens(features: Tensor, voxels: Voxels) -> Tokens:
    """Copies [V, C] voxel features to the points, and averages each token's points."""
    with torch.set_grad_enabled(features.requires_grad):
        copy = partial(features.index_select, 0)
        pooled = mapped_mean(copy, voxels.point_voxel, voxels.point_token, voxels.valid.numel())
    return Tokens(pooled.unflatten(0, voxels.valid.shape), voxels.valid, anchors=voxels.anchors)


def _add(values: Tensor, group: Tensor, sums: Tensor) -> Tensor:
    values = values.float()  # Half precision cannot count the points of a wall.
    if _scatter:
        return _scatter.scatter_sum(values, group, dim=0, out=sums)
    return sums.scatter_add_(0, group[:, None].expand_as(values), values)


def _sizes(group: Tensor, groups: int) -> Tensor:
    ones = torch.ones(len(group), device=group.device)
    return ones.new_zeros(groups).index_add_(0, group, ones).clamp(min=1)[:, None]
