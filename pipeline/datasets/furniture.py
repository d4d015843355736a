"""Lays out a furnished room as boxes."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

Box = tuple[float, float, float, float, float, float]  # x from, to; y from, to; z from, to
WALL_HEIGHT = 1.9  # Handheld scans seldom reach the ceiling.


@dataclass
class Piece:
    """An object in its own frame, where its back is at y = 0 and it is centred on x = 0."""

    category: str | None  # None is left unannotated
    boxes: list[Box]
    origin: np.ndarray = field(default_factory=lambda: np.zeros(2))
    angle: float = 0.0

    def placed(self, origin: np.ndarray, angle: float) -> "Piece":
        return Piece(self.category, self.boxes, origin + rotation(angle) @ self.origin, angle + self.angle)

    def corners(self) -> np.ndarray:
        """[4 * boxes, 2] on the floor plan."""
        local = np.array([(x, y) for box in self.boxes for x in box[:2] for y in box[2:4]])
        return local @ rotation(self.angle).T + self.origin


def rotation(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _slab(width: float, depth: float, bottom: float, top: float) -> Box:
    return -width / 2, width / 2, 0, depth, bottom, top


def _legs(width: float, depth: float, height: float) -> list[Box]:
    return [(x, x + 0.06, y, y + 0.06, 0, height) for x in (-width / 2, width / 2 - 0.06) for y in (0, depth - 0.06)]


def _sides(width: float, depth: float, height: float, thickness: float) -> list[Box]:
    return [(x, x + thickness, 0, depth, 0, height) for x in (-width / 2, width / 2 - thickness)]


def _chair(random: np.random.Generator) -> Piece:
    width, seat, top = random.uniform((0.42, 0.42, 0.85), (0.5, 0.48, 1.0))
    frame = [_slab(width, width, seat - 0.07, seat), _slab(width, 0.07, seat, top)]
    return Piece("chair", frame + _legs(width, width, seat))


def _dining_set(random: np.random.Generator) -> list[Piece]:
    """A table with identical chairs pushed under it."""
    width, depth, height = random.uniform((1.0, 0.7, 0.7), (1.6, 0.9, 0.78))
    pieces = [Piece("table", [_slab(width, depth, height - 0.07, height), *_legs(width, depth, height)])]
    chair, places = _chair(random), [-width / 4 + 0.02, width / 4 - 0.02] if width > 1.3 else [0.0]
    seats = [(x, side) for x in places for side in (0, 1)]
    for index in random.permutation(len(seats))[: random.integers(2, 5)]:
        x, side = seats[index]
        gap = random.choice([0.06, random.uniform(0.1, 0.35)])  # At 0.06 its back touches the table.
        origin = np.array([x, depth + gap if side else -gap])
        pieces.append(chair.placed(origin, side * np.pi + random.normal(0, 0.08)))
    return pieces


def _desk(random: np.random.Generator) -> list[Piece]:
    width, depth, height = random.uniform((1.0, 0.55, 0.72), (1.4, 0.7, 0.78))
    desk = Piece("desk", [_slab(width, depth, height - 0.07, height), *_sides(width, depth, height, 0.07)])
    monitor = Piece("monitor", [(-0.25, 0.25, 0.1, 0.17, height, height + 0.4)])
    chair = _chair(random).placed(np.array([0, depth + random.uniform(0.15, 0.4)]), random.normal(np.pi, 0.2))
    return [desk, *(piece for piece in (monitor, chair) if random.random() < 0.6)]


def _bed(random: np.random.Generator) -> list[Piece]:
    width, length, height, head = random.uniform((0.9, 1.8, 0.4, 0.8), (1.5, 2.0, 0.55, 1.1))
    pillow = Piece("pillow", [(-0.3, 0.3, 0.12, 0.5, height, height + 0.13)])
    return [Piece("bed", [_slab(width, length, 0, height), _slab(width, 0.09, 0, head)]), pillow]


def _sofa(random: np.random.Generator) -> list[Piece]:
    width, depth, seat, back = random.uniform((1.3, 0.75, 0.38, 0.75), (2.0, 0.9, 0.45, 0.9))
    arms = _sides(width, depth, seat + 0.2, 0.18)
    return [Piece("couch", [_slab(width, depth, 0, seat), _slab(width, 0.22, 0, back), *arms])]


def _cabinet(random: np.random.Generator) -> list[Piece]:
    width, depth, height = random.uniform((0.5, 0.4, 0.7), (1.2, 0.55, 1.15))
    clutter = Piece(None, [(-0.12, 0.1, 0.1, 0.3, height, height + random.uniform(0.1, 0.3))])
    return [Piece("cabinet", [_slab(width, depth, 0, height)]), *[clutter] * random.integers(2)]


def _bookshelf(random: np.random.Generator) -> list[Piece]:
    width, depth, height = random.uniform((0.7, 0.3, 1.3), (1.1, 0.38, 1.8))
    shelves = [_slab(width, depth, z - 0.06, z) for z in np.linspace(0.06, height, round(height / 0.4) + 1)]
    return [Piece("bookshelf", [_slab(width, 0.07, 0, height), *_sides(width, depth, height, 0.06), *shelves])]


def _refrigerator(random: np.random.Generator) -> list[Piece]:
    width, depth, height = random.uniform((0.6, 0.6, 1.45), (0.8, 0.72, 1.8))
    return [Piece("refrigerator", [_slab(width, depth, 0, height)])]


def _toilet(random: np.random.Generator) -> list[Piece]:
    width, length, tank = random.uniform((0.38, 0.65, 0.72), (0.46, 0.75, 0.85))
    bowl = [_slab(width - 0.14, length - 0.15, 0, 0.3), _slab(width, length, 0.28, 0.43)]
    return [Piece("toilet", [*bowl, _slab(width + 0.06, 0.22, 0.4, tank)])]


def _bathtub(random: np.random.Generator) -> list[Piece]:
    width, depth, height = random.uniform((1.4, 0.68, 0.5), (1.7, 0.8, 0.6))
    rim = [(-width / 2, width / 2, y, y + 0.1, 0, height) for y in (0, depth - 0.1)]
    return [Piece("bathtub", [_slab(width, depth, 0, 0.15), *rim, *_sides(width, depth, height, 0.1)])]


def _clutter(random: np.random.Generator) -> list[Piece]:
    width, depth, height = random.uniform(0.2, 0.45, 3)
    return [Piece(random.choice(["box", ""]) or None, [_slab(width, depth, 0, height)])]


AGAINST_WALLS: list[Callable[[np.random.Generator], list[Piece]]] = [
    _sofa, _desk, _cabinet, _cabinet, _bookshelf, _refrigerator, _toilet, _bathtub, _clutter, _clutter,
]  # fmt: skip


def furnish(random: np.random.Generator) -> tuple[np.ndarray, list[Piece]]:
    """A room's [2] size and its pieces: the floor, the walls, then the furniture."""
    size = random.uniform(3.4, 4.6, 2)
    middles = [size * point for point in ((0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5))]
    pieces = [Piece("floor", [(-0.2, size[0] + 0.2, -0.2, size[1] + 0.2, -0.3, 0)])]
    for side, middle in enumerate(middles):
        reach = size[side % 2] / 2 + 0.2
        pieces.append(Piece("wall", [(-reach, reach, -0.3, 0, 0, WALL_HEIGHT + 0.3)], middle, side * np.pi / 2))
    taken: list[tuple[np.ndarray, np.ndarray]] = []

    def try_placing(group: list[Piece], origin: np.ndarray, angle: float) -> bool:
        group = [piece.placed(origin, angle) for piece in group]
        corners = np.concatenate([piece.corners() for piece in group])
        low, high = corners.min(0), corners.max(0)
        free = all((low > top + 0.08).any() or (high < bottom - 0.08).any() for bottom, top in taken)
        if fits := bool(free and (low > 0).all() and (high < size).all()):
            pieces.extend(group)
            taken.append((low, high))
        return fits

    def place_against_wall(group: list[Piece]) -> None:
        for side in random.integers(4, size=12):
            angle = side * np.pi / 2
            shift = [random.uniform(-0.5, 0.5) * size[side % 2], random.uniform(0.01, 0.08)]
            if try_placing(group, middles[side] + rotation(angle) @ shift, angle):
                return

    if random.random() < 0.4:  # A bed fits only if it goes in first.
        place_against_wall(_bed(random))
    dining_set = _dining_set(random)
    for _ in range(30):
        if try_placing(dining_set, size * random.uniform(0.25, 0.75, 2), random.uniform(0, np.pi)):
            break
    for index in random.permutation(len(AGAINST_WALLS))[: random.integers(6, 10)]:
        place_against_wall(AGAINST_WALLS[index](random))
    return size, pieces
