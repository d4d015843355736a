"""Keeps large scenes within memory, by recomputing or slicing instead of storing."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ..sparse import Grid, concatenate, make_grid

SLAB_VOXELS = 2**18
LARGE = 2**25  # elements of a query-by-token array


def recompute_if_large(elements: int, function: Callable[..., Tensor], *arguments: object) -> Tensor:
    if elements > LARGE and torch.is_grad_enabled():
        return checkpoint(function, *arguments, use_reentrant=False)
    return function(*arguments)


def in_chunks(elements: int, function: Callable[..., Tensor], *tensors: Tensor, dim: int = 0) -> Tensor:
    """function(*tensors), in slices along `dim` if its working arrays would hold too many `elements`."""
    if elements <= LARGE:
        return function(*tensors)
    step = max(1, tensors[0].shape[dim] * LARGE // elements)
    chunks = zip(*(tensor.split(step, dim) for tensor in tensors))
    return torch.cat([recompute_if_large(elements, function, *chunk) for chunk in chunks], dim)


def in_slabs(blocks: nn.Module, reach: int, left: Tensor, right: Tensor, grid: Grid) -> Tensor:
    """blocks(left [V, C] beside right [V, C'], grid), whose outputs depend on the voxels within `reach`.

    In inference, a hall is taken in overlapping slabs along x, which gives the same numbers.
    """
    if len(left) <= 4 * SLAB_VOXELS or blocks.training or torch.is_grad_enabled():
        return blocks(concatenate(left, right), grid)
    coords, out = grid.coords, torch.empty_like(left)
    x = coords[:, 1]
    edges = [*x.sort().values[::SLAB_VOXELS].unique().tolist(), int(x.max()) + 1]
    for low, high in pairwise(edges):
        rows = torch.nonzero((x >= low - reach) & (x < high + reach))[:, 0]
        inner = (x[rows] >= low) & (x[rows] < high)
        out[rows[inner]] = blocks(concatenate(left[rows], right[rows]), make_grid(coords[rows]))[inner].to(out.dtype)
    return out
