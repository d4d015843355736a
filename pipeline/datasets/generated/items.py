"""Objects made of boxes."""

from dataclasses import dataclass, field

import numpy as np

Box = tuple[float, float, float, float, float, float]  # x from, to; y from, to; z from, to


@dataclass
class Item:
    """An object in its own frame, where its back is at y = 0 and it is centred on x = 0."""

    category: str | None  # None is left unannotated
    boxes: list[Box]
    origin: np.ndarray = field(default_factory=lambda: np.zeros(2))
    angle: float = 0.0

    def placed(self, origin: np.ndarray, angle: float) -> "Item":
        return Item(self.category, self.boxes, origin + rotation(angle) @ self.origin, angle + self.angle)

    def corners(self) -> np.ndarray:
        """[4 * boxes, 2] on the floor plan."""
        local = np.array([(x, y) for box in self.boxes for x in box[:2] for y in box[2:4]])
        return local @ rotation(self.angle).T + self.origin


def rotation(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def slab(width: float, depth: float, bottom: float, top: float) -> Box:
    return -width / 2, width / 2, 0, depth, bottom, top
