"""Cuts a large scan into overlapping tiles of about a room's size: storey by storey, and between the furniture."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .storeys import CELL, Surfaces, in_ceiling, storey_bounds

MARGIN = 1.0  # metres that a tile reaches into its neighbours
FURNITURE = 0.25, 1.3  # the heights above a floor at which a level surface belongs to an object
CUT_FURNITURE = 8  # A cut through a square metre of furniture is as bad as one through so many of floor.


class Tile(NamedTuple):
    rows: np.ndarray  # [n] of the scan's points, rising
    core: np.ndarray  # [n] true where this tile decides. No point is in two cores.


def tiles_of(xyz: np.ndarray, side: float, with_ceilings: bool) -> Iterator[Tile]:
    """For [N, 3] points. No core is wider than `side` metres, and a scan of one room is one tile."""
    xyz = (xyz - xyz.min(0)).astype(np.float32)
    surfaces = Surfaces.of(xyz)
    for low, high in pairwise(storey_bounds(surfaces)):
        storey, rows = surfaces.between(low, high), np.flatnonzero((xyz[:, 2] >= low) & (xyz[:, 2] < high))
        turn = along_the_walls(storey)
        storey = storey._replace(xyz=np.c_[storey.xyz[:, :2] @ turn, storey.xyz[:, 2]])
        for tile, own in _cut(Tile(rows, np.ones(len(rows), bool)), xyz[rows, :2] @ turn, storey, side):
            kept = with_ceilings | ~in_ceiling(own, xyz[tile.rows, 2])
            if tile.core[kept].any():
                yield Tile(tile.rows[kept], tile.core[kept])


def along_the_walls(surfaces: Surfaces) -> np.ndarray:
    """A [2, 2] rotation of row vectors. Four times an angle is the same for all four walls of a room."""
    facing = surfaces.normals[:, 0] + 1j * surfaces.normals[:, 1]
    angle = np.angle(np.sum(facing**4)) / 4
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]], np.float32)


def _cut(tile: Tile, plan: np.ndarray, surfaces: Surfaces, side: float) -> Iterator[tuple[Tile, Surfaces]]:
    """`plan` is the tile's [n, 2] positions, and `surfaces` are those of its core."""
    extent = np.ptp(surfaces.xyz[:, :2], axis=0)
    if extent.max() <= side:
        yield tile, surfaces
        return
    cuts = [(*_best_cut(surfaces, axis, side), axis) for axis in (0, 1) if extent[axis] > side]
    cost, place, axis = min(cuts)
    margin = MARGIN if cost > 0 else 0  # Nothing reaches across a gap.
    before = plan[:, axis] < place
    for is_before in (True, False):
        own = before == is_before
        near = own | (abs(plan[:, axis] - place) < margin)
        part = surfaces.subset((surfaces.xyz[:, axis] < place) == is_before)
        yield from _cut(Tile(tile.rows[near], (tile.core & own)[near]), plan[near], part, side)


def _best_cut(surfaces: Surfaces, axis: int, side: float) -> tuple[float, float]:
    """The cost and the place of a cut across `axis`: through a gap, or else through the least furniture."""
    along, height = surfaces.xyz[:, axis], surfaces.xyz[:, 2] - surfaces.bottom
    furniture = (height > FURNITURE[0]) & (height < FURNITURE[1])
    weights = np.where(surfaces.level, np.where(furniture, CUT_FURNITURE, 1), 0.01)
    costs = np.convolve(np.bincount(((along - along.min()) / CELL).astype(int), weights), np.ones(2))[1:]
    # Both parts get a fair share, so that there are few tiles, and the work grows with the logarithm of their number.
    least = int(max(side / 3, np.ptp(along) / 5) / CELL)
    places = np.arange(least, len(costs) - least)
    best = min(places, key=lambda place: (costs[place], abs(2 * place - len(costs))))
    return costs[best], along.min() + (best + 1) * CELL
