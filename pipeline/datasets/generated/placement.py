"""Places furniture in a rectangular room."""

import numpy as np

from .furniture import dining_set
from .items import Item, rotation


class Room:
    """Starts as a floor and four walls."""

    def __init__(self, random: np.random.Generator, height: float) -> None:
        self.random, self.height = random, height
        self.size = size = random.uniform(3.4, 4.6, 2)
        self.middles = [size * point for point in ((0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5))]
        self.items = [Item("floor", [(-0.2, size[0] + 0.2, -0.2, size[1] + 0.2, -0.3, 0)])]
        for side, middle in enumerate(self.middles):
            reach = size[side % 2] / 2 + 0.2
            self.items.append(Item("wall", [(-reach, reach, -0.3, 0, 0, height + 0.3)], middle, side * np.pi / 2))
        self.taken: list[tuple[np.ndarray, np.ndarray]] = []

    def add_against_wall(self, group: list[Item], gap: float | None = None) -> None:
        """Leaves the group out if it finds no free place."""
        for side in self.random.integers(4, size=12):
            angle = side * np.pi / 2
            shift = [self.random.uniform(-0.5, 0.5) * self.size[side % 2], gap or self.random.uniform(0.01, 0.08)]
            if self._try(group, self.middles[side] + rotation(angle) @ shift, angle):
                return

    def add_dining_set(self) -> None:
        group = dining_set(self.random)
        for _ in range(30):
            if self._try(group, self.size * self.random.uniform(0.25, 0.75, 2), self.random.uniform(0, np.pi)):
                return

    def _try(self, group: list[Item], origin: np.ndarray, angle: float) -> bool:
        group = [item.placed(origin, angle) for item in group]
        corners = np.concatenate([item.corners() for item in group])
        low, high = corners.min(0), corners.max(0)
        free = all((low > top + 0.08).any() or (high < bottom - 0.08).any() for bottom, top in self.taken)
        if fits := bool(free and (low > 0).all() and (high < self.size).all()):
            self.items += group
            self.taken.append((low, high))
        return fits
