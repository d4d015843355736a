"""Plain furniture of random size. Each public function gives a group that is placed together."""

import numpy as np

from .items import Box, Item, legs, sides, slab


def _chair(random: np.random.Generator) -> Item:
    width, seat, top = random.uniform((0.42, 0.42, 0.85), (0.5, 0.48, 1.0))
    frame = [slab(width, width, seat - 0.07, seat), slab(width, 0.07, seat, top)]
    return Item("chair", frame + legs(width, width, seat))


def dining_set(random: np.random.Generator) -> list[Item]:
    """A table with identical chairs pushed under it."""
    width, depth, height = random.uniform((1.0, 0.7, 0.7), (1.6, 0.9, 0.78))
    items = [Item("table", [slab(width, depth, height - 0.07, height), *legs(width, depth, height)])]
    chair, places = _chair(random), [-width / 4 + 0.02, width / 4 - 0.02] if width > 1.3 else [0.0]
    seats = [(x, side) for x in places for side in (0, 1)]
    for index in random.permutation(len(seats))[: random.integers(2, 5)]:
        x, side = seats[index]
        gap = random.choice([0.06, random.uniform(0.1, 0.35)])  # At 0.06 its back touches the table.
        origin = np.array([x, depth + gap if side else -gap])
        items.append(chair.placed(origin, side * np.pi + random.normal(0, 0.08)))
    return items


def desk(random: np.random.Generator) -> list[Item]:
    width, depth, height = random.uniform((1.0, 0.55, 0.72), (1.4, 0.7, 0.78))
    desk = Item("desk", [slab(width, depth, height - 0.07, height), *sides(width, depth, height, 0.07)])
    monitor = Item("monitor", [Box(-0.25, 0.25, 0.1, 0.17, height, height + 0.4)])
    chair = _chair(random).placed(np.array([0, depth + random.uniform(0.15, 0.4)]), random.normal(np.pi, 0.2))
    return [desk, *(item for item in (monitor, chair) if random.random() < 0.6)]


def bed(random: np.random.Generator) -> list[Item]:
    width, length, height, head = random.uniform((0.9, 1.8, 0.4, 0.8), (1.5, 2.0, 0.55, 1.1))
    pillow = Item("pillow", [Box(-0.3, 0.3, 0.12, 0.5, height, height + 0.13)])
    return [Item("bed", [slab(width, length, 0, height), slab(width, 0.09, 0, head)]), pillow]


def sofa(random: np.random.Generator) -> list[Item]:
    width, depth, seat, back = random.uniform((1.3, 0.75, 0.38, 0.75), (2.0, 0.9, 0.45, 0.9))
    arms = sides(width, depth, seat + 0.2, 0.18)
    return [Item("couch", [slab(width, depth, 0, seat), slab(width, 0.22, 0, back), *arms])]


def cabinet(random: np.random.Generator) -> list[Item]:
    width, depth, height = random.uniform((0.5, 0.4, 0.7), (1.2, 0.55, 1.15))
    clutter = Item(None, [Box(-0.12, 0.1, 0.1, 0.3, height, height + random.uniform(0.1, 0.3))])
    return [Item("cabinet", [slab(width, depth, 0, height)]), *[clutter] * random.integers(2)]


def bookshelf(random: np.random.Generator) -> list[Item]:
    width, depth, height = random.uniform((0.7, 0.3, 1.3), (1.1, 0.38, 1.8))
    shelves = [slab(width, depth, z - 0.06, z) for z in np.linspace(0.06, height, round(height / 0.4) + 1)]
    return [Item("bookshelf", [slab(width, 0.07, 0, height), *sides(width, depth, height, 0.06), *shelves])]


def refrigerator(random: np.random.Generator) -> list[Item]:
    width, depth, height = random.uniform((0.6, 0.6, 1.45), (0.8, 0.72, 1.8))
    return [Item("refrigerator", [slab(width, depth, 0, height)])]


def toilet(random: np.random.Generator) -> list[Item]:
    width, length, tank = random.uniform((0.38, 0.65, 0.72), (0.46, 0.75, 0.85))
    bowl = [slab(width - 0.14, length - 0.15, 0, 0.3), slab(width, length, 0.28, 0.43)]
    return [Item("toilet", [*bowl, slab(width + 0.06, 0.22, 0.4, tank)])]


def bathtub(random: np.random.Generator) -> list[Item]:
    width, depth, height = random.uniform((1.4, 0.68, 0.5), (1.7, 0.8, 0.6))
    rim = [Box(-width / 2, width / 2, y, y + 0.1, 0, height) for y in (0, depth - 0.1)]
    return [Item("bathtub", [slab(width, depth, 0, 0.15), *rim, *sides(width, depth, height, 0.1)])]


def clutter(random: np.random.Generator) -> list[Item]:
    width, depth, height = random.uniform(0.2, 0.45, 3)
    return [Item(("box", None)[random.integers(2)], [slab(width, depth, 0, height)])]
