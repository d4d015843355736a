"""Objects made of boxes."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

Paint = tuple[float, float, float]  # red, green and blue, up to 255


class Box(NamedTuple):
    """In metres, in its item's frame."""

    left: float
    right: float
    back: float
    front: float
    bottom: float
    top: float
    rounding: float = 0  # the radius of its edges
    cylinder: bool = False  # It is round when seen from above.
    lean: float = 0  # backwards, in radians
    turn: float = 0  # about its own upright axis, in radians
    bend: float = 0  # how far its left and right ends curve forwards
    taper: float = 0  # the share by which it is narrower at the bottom, or if negative at the top
    lumps: float = 0  # the height of the bumps on soft things
    folds: float = 0  # the depth of a cloth's upright folds
    hollow: bool = False  # It is cut out of whatever came before it.
    paint: Paint | None = None  # by default its item's
    pattern: float = 0  # how much its colour varies


@dataclass
class Item:
    """An object in its own frame, where its back is at y = 0 and it is centred on x = 0."""

    category: str | None  # None is left unannotated
    boxes: list[Box]
    paint: Paint | None = None  # by default any
    origin: np.ndarray = field(default_factory=lambda: np.zeros(2))
    angle: float = 0.0

    def placed(self, origin: np.ndarray, angle: float) -> "Item":
        return replace(self, origin=origin + rotation(angle) @ self.origin, angle=angle + self.angle)

    def at(self, x: float, y: float, angle: float = 0) -> "Item":
        return self.placed(np.array([x, y]), angle)

    def corners(self) -> np.ndarray:
        """[4 * boxes, 2] on the floor plan. What lies behind its back, as in a wall, takes no room."""
        local = np.array([(x, max(y, 0)) for box in self.boxes for x in box[:2] for y in box[2:4]])
        return local @ rotation(self.angle).T + self.origin


def rotation(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def slab(width: float, depth: float, bottom: float, top: float, x: float = 0, y: float = 0, **finish: Any) -> Box:
    """A box whose back has its middle at (x, y)."""
    return Box(x - width / 2, x + width / 2, y, y + depth, bottom, top, **finish)


def legs(width: float, depth: float, height: float, thickness: float = 0.06, y: float = 0, **finish: Any) -> list[Box]:
    return [
        Box(x, x + thickness, back, back + thickness, 0, height, **finish)
        for x in (-width / 2, width / 2 - thickness)
        for back in (y, y + depth - thickness)
    ]


def sides(width: float, depth: float, top: float, thickness: float, bottom: float = 0, **finish: Any) -> list[Box]:
    return [Box(x, x + thickness, 0, depth, bottom, top, **finish) for x in (-width / 2, width / 2 - thickness)]


def centred(group: list[Item]) -> list[Item]:
    corners = np.concatenate([item.corners() for item in group])
    return moved(group, *-(corners.min(0) + corners.max(0)) / 2)


def moved(group: list[Item], x: float, y: float, angle: float = 0) -> list[Item]:
    return [item.at(x, y, angle) for item in group]
