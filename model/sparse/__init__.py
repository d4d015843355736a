"""Sparse convolution, on the CPU or a GPU, with one weight layout."""

from torch import Tensor

from .cpu import CpuGrid
from .launch import concatenate
from .layers import Conv, Down, Grid, Up
from .norm import BatchNorm
from .spconv import SpconvGrid

__all__ = ["BatchNorm", "Conv", "Down", "Grid", "Up", "concatenate", "make_grid"]


def make_grid(coords: Tensor, extent: tuple[int, ...] = ()) -> Grid:
    """The backend for the device of `coords` [V, 4]: distinct rows of (scene, x, y, z), sorted.

    Giving their `extent`, as `Voxels` has it, spares a GPU a trip to the host.
    """
    return SpconvGrid.from_coords(coords, extent) if coords.is_cuda else CpuGrid.from_coords(coords)
