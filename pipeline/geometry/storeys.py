"""Finds the storeys of a scan with z up, and their ceilings."""

from typing import NamedTuple, Self

import numpy as np

from .voxel_normals import voxel_normals
from .voxels import group_means, voxelize

CELL = 0.1  # metres. One point for each cell makes counts stand for areas, at any density.
LOWEST_ROOM = 1.75  # metres
THICKEST_SLAB = 0.7  # from a ceiling to the floor above it
SMALLEST_FLOOR = 3  # square metres
SLAB_SHARE = 0.2  # A floor or a ceiling covers at least so much of its storey's plan.
FURNISHED = 0.05  # Above a floor, walls and furniture have at least this share of its area.
UNEVEN = 0.15  # how far a floor's or a ceiling's points may lie from its height


class Surfaces(NamedTuple):
    xyz: np.ndarray  # [K, 3] one point for each cell
    normals: np.ndarray  # [K, 3] of either sign

    @classmethod
    def of(cls, xyz: np.ndarray) -> Self:
        cells, point_cell, _ = voxelize(xyz / np.float32(CELL))
        means = group_means(xyz, point_cell, len(cells))
        return cls(means, voxel_normals(cells, means, CELL))

    def subset(self, chosen: np.ndarray) -> "Surfaces":
        return Surfaces(self.xyz[chosen], self.normals[chosen])

    def between(self, low: float, high: float) -> "Surfaces":
        return self.subset((self.xyz[:, 2] >= low) & (self.xyz[:, 2] < high))

    @property
    def level(self) -> np.ndarray:
        return abs(self.normals[:, 2]) > 0.9

    @property
    def bottom(self) -> float:
        return float(np.quantile(self.xyz[:, 2], 0.02))

    @property
    def plan_area(self) -> float:
        return len(np.unique(self.xyz[:, :2] // (2 * CELL) @ [2**20, 1])) * (2 * CELL) ** 2


def storey_bounds(surfaces: Surfaces) -> list[float]:
    """The heights at which one storey ends and the next begins, between -inf and inf."""
    floors = [surfaces.bottom]
    for height, area in _slabs(surfaces):
        above = surfaces.between(height + UNEVEN, height + 1.5)
        walls = np.count_nonzero(~above.between(height + 0.5, np.inf).level) * CELL**2
        if area < SLAB_SHARE * above.plan_area or walls < FURNISHED * area:
            continue
        if height >= floors[-1] + LOWEST_ROOM:
            floors.append(height)
        elif floors[1:] and height < floors[-1] + THICKEST_SLAB and area > above.plan_area / 2:
            floors[-1] = height  # What came before was the ceiling below it.
    return [-np.inf, *(height - UNEVEN for height in floors[1:]), np.inf]


def in_ceiling(surfaces: Surfaces, heights: np.ndarray) -> np.ndarray:
    """Which of the [N] heights are those of one storey's ceiling, if it has one."""
    lowest, plan = surfaces.bottom + LOWEST_ROOM, surfaces.plan_area
    ceilings = (height for height, area in _slabs(surfaces) if height >= lowest and area >= SLAB_SHARE * plan)
    above = heights - next(ceilings, np.inf)
    return (above > -UNEVEN) & (above < THICKEST_SLAB)


def _slabs(surfaces: Surfaces) -> list[tuple[float, float]]:
    """The height and the area of each large level surface, from the lowest."""
    heights = np.sort(surfaces.xyz[surfaces.level, 2])
    found = []
    while len(heights):
        ends = np.searchsorted(heights, heights + UNEVEN)
        start = int(np.argmax(ends - np.arange(len(heights))))
        if (area := (ends[start] - start) * CELL**2) < SMALLEST_FLOOR:
            break
        found.append((height := float(np.median(heights[start : ends[start]])), area))
        heights = heights[abs(heights - height) > UNEVEN]
    return sorted(found)
