"""Keeps attention and masks over voxels within a card's memory, by recomputing instead of storing."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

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
