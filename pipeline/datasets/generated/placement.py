"""Builds a room's walls, and places furniture among them."""

from typing import NamedTuple

import numpy as np

from .items import Box, Item, Paint, rotation, slab

CORNER_GAP = 0.01
LOW_FURNITURE = 1.45  # metres high, with what stands on it


class Wall(NamedTuple):
    middle: np.ndarray  # [2] on the floor plan
    angle: float  # of an item that has its back to it
    length: float


class Room:
    """Starts as a floor and four walls. A group that finds no free place is left out."""

    def __init__(
        self, random: np.random.Generator, height: float, size: np.ndarray | None = None, crowded: bool = False
    ) -> None:
        """In a `crowded` room, groups may touch each other and the walls, and one may be above another."""
        self.random, self.height, self.crowded = random, height, crowded
        self.clearance = 0 if crowded else 0.08
        self.size = size = random.uniform(3.4, 4.6, 2) if size is None else size
        middles = ((0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5))
        self.walls = [Wall(size * middle, side * np.pi / 2, size[side % 2]) for side, middle in enumerate(middles)]
        self.items = [Item("floor", [Box(-0.2, size[0] + 0.2, -0.2, size[1] + 0.2, -0.3, 0)])]
        for middle, angle, length in self.walls:
            self.items.append(Item("wall", [slab(length + 0.4, 0.3, 0, height + 0.3, y=-0.3)], None, middle, angle))
        self.taken = np.empty((0, 2, 3))  # the lowest and the highest corner of each group

    def owners(self) -> np.ndarray:
        """The item of each box, counted over all items."""
        return np.repeat(np.arange(len(self.items)), [len(item.boxes) for item in self.items])

    def add_block(self, corner: np.ndarray, size: np.ndarray, paint: Paint) -> None:
        """A piece of wall from floor to ceiling, such as a pillar, a partition or the missing corner of an L."""
        block = Item("wall", [slab(size[0], size[1], 0, self.height + 0.3, size[0] / 2)], paint, corner)
        self.items.append(block)
        self.taken = np.vstack([self.taken, [[(*corner, 0), (*(corner + size), self.height + 0.3)]]])
        for side, middle in enumerate(((0.5, 1), (0, 0.5), (0.5, 0), (1, 0.5))):
            if size[side % 2] > 0.8:
                self.walls.append(Wall(corner + size * middle, side * np.pi / 2, size[side % 2]))

    def add_against_wall(self, group: list[Item], gap: float | None = None, backdrop: bool = False) -> bool:
        """A `backdrop`, such as a window or a curtain, may have low furniture before it."""
        corners = _corners(group)
        if self.crowded:  # What juts out behind it goes into the wall.
            corners[:, 1] = corners[:, 1].clip(0)
        if backdrop:
            corners[:, 2] = corners[:, 2].clip(LOW_FURNITURE)
        left, right = corners[:, 0].min(), corners[:, 0].max()
        for side in self.random.integers(len(self.walls), size=12):
            middle, angle, length = self.walls[side]
            shift = [self.random.uniform(-0.5, 0.5) * length, gap or self.random.uniform(0.01, 0.08)]
            if self.crowded:  # What would overhang its wall is pushed into the corner.
                if right - left > length:
                    continue
                shift[0] = np.clip(shift[0], CORNER_GAP - length / 2 - left, length / 2 - right - CORNER_GAP)
            if self._try(group, corners, middle + rotation(angle) @ shift, angle):
                return True
        return False

    def add_in_the_open(self, group: list[Item], square: bool = False) -> bool:
        """A `square` group stands in line with the walls."""
        corners = _corners(group)
        for _ in range(30):
            origin, angle = self.size * self.random.uniform(0.25, 0.75, 2), self.random.uniform(0, np.pi)
            if self._try(group, corners, origin, self.random.integers(4) * np.pi / 2 if square else angle):
                return True
        return False

    def _try(self, group: list[Item], corners: np.ndarray, origin: np.ndarray, angle: float) -> bool:
        plan = corners[:, :2] @ rotation(angle).T + origin
        if (plan <= 0).any() or (plan >= self.size).any():
            return False
        low, high = bounds = np.array([[*plan.min(0), corners[:, 2].min()], [*plan.max(0), corners[:, 2].max()]])
        apart = (low > self.taken[:, 1] + self.clearance) | (high < self.taken[:, 0] - self.clearance)
        if fits := bool(apart[:, : 3 if self.crowded else 2].any(1).all()):
            self.items += [item.placed(origin, angle) for item in group]
            self.taken = np.vstack([self.taken, [bounds]])
        return fits


def _corners(group: list[Item]) -> np.ndarray:
    """[K, 3] points that have the group's bounds, however it is turned."""
    heights = [height for item in group for box in item.boxes for height in (box.bottom, box.top) * 2]
    return np.column_stack([np.concatenate([item.corners() for item in group]), heights])
