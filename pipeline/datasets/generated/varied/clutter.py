"""Things of no scored class, which hide objects and are mistaken for them."""

import numpy as np

from ..items import Box, Item, legs, sides, slab
from .dice import Dice


def oddment(dice: Dice, bottom: float, largest: float = 0.35) -> Item:
    """One to three small shapes, around the origin."""
    boxes, paint = [], dice.paint()
    for _ in range(dice.pick([1, 1, 2, 3])):
        width, depth, height = dice.uniform(0.2, 1, 3) * largest * (1, 1, dice.pick([0.15, 0.3, 1, 1.2]))
        x, y = dice.normal(0, largest / 6, 2)
        shape = slab(width, depth, bottom, bottom + height, x, y - depth / 2, rounding=dice(0, 0.08), turn=dice(0, 1.5))
        shape = shape._replace(cylinder=dice.chance(0.3), lumps=dice.pick([0, 0, 0.02]), pattern=dice(0, 0.3))
        boxes.append(shape._replace(paint=dice.pick([paint, dice.paint()])))
        bottom += height * dice.chance(0.4)
    return Item("box", boxes, paint)


def row_of_books(dice: Dice, width: float, depth: float, bottom: float, tallest: float, full: float) -> list[Box]:
    """For a shelf, of which they fill about the share `full`."""
    boxes, left = [], -width / 2 + 0.03
    while (across := min(dice(0.08, 0.4), width / 2 - 0.03 - left)) > 0.05:
        if dice.chance(full):
            top, x = bottom + tallest * dice(0.45, 0.95), left + across / 2
            boxes.append(slab(across, depth * dice(0.55, 1), bottom, top, x, paint=dice.paint(), pattern=0.35))
        left += across
    return boxes


def things_on(dice: Dice, width: float, depth: float, top: float, most: int, y: float = 0) -> list[Item]:
    """For a surface of that size, whose back is at `y`."""
    return [
        oddment(dice, top).at(width * dice(-0.4, 0.4), y + depth * dice(0.25, 0.7), dice(0, 6.3))
        for _ in dice.up_to(most)
    ]


def pile(dice: Dice) -> list[Item]:
    return [
        oddment(dice, 0, 0.55).at(dice(-0.3, 0.3), dice(0.3, 0.5), dice(0, 6.3)) for _ in range(dice.integers(1, 4))
    ]


def bag(dice: Dice) -> list[Item]:
    """A backpack, a suitcase, a hamper or a heap of clothes."""
    width, depth, top = dice.uniform((0.3, 0.2, 0.15), (0.7, 0.5, 0.7))
    finish = {"rounding": dice(0.04, 0.15), "lumps": dice(0.01, 0.04), "taper": dice(-0.4, 0.1), "lean": dice(0, 0.3)}
    return [Item("box", [slab(width, depth, 0, top, y=0.05, pattern=dice(0, 0.3), **finish)], dice.paint("dark"))]


def appliance(dice: Dice, bottom: float) -> Item:
    """A microwave, a printer or a coffee maker."""
    width, depth, height = dice.uniform((0.22, 0.25, 0.22), (0.6, 0.45, 0.42))
    body = slab(width, depth, bottom, bottom + height, y=0.05, rounding=dice(0, 0.04), pattern=dice(0, 0.25))
    return Item("box", [body], dice.paint("dark", "white", "grey"))


def copier(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.55, 0.55, 0.95), (1.2, 0.75, 1.25))
    boxes = [slab(width, depth, 0.04, top, y=0.1, rounding=0.03, pattern=0.2)]
    boxes.append(slab(0.6 * width, depth, top - 0.32, top - 0.17, dice(-0.2, 0.2), 0.3, hollow=True))
    boxes.append(slab(0.5 * width, 0.4, top, top + 0.12, dice(-0.2, 0.2), 0.2, paint=dice.paint("dark")))
    return [Item("box", boxes, dice.paint("white", "grey"))]


def screen(dice: Dice, width: float, bottom: float, y: float) -> Item:
    panel = slab(width, 0.05, bottom + 0.1, bottom + 0.1 + 0.6 * width, y=y)
    return Item("monitor", [panel, slab(0.1, 0.08, bottom, bottom + 0.2, y=y - 0.04)], dice.paint("dark"))


def lamp(dice: Dice, bottom: float = 0) -> list[Item]:
    top, size = bottom + dice(0.4, 0.65) if bottom else dice(1.4, 1.8), dice(0.2, 0.4)
    shade = slab(size, size, top - dice(0.12, 0.3), top, cylinder=True)
    return [Item("lamp", [slab(0.04, 0.04, bottom, top, y=size / 2), shade], dice.paint("white"))]


def plant(dice: Dice) -> list[Item]:
    size = dice(0.35, 0.7)
    leaves = slab(size, size, 0.45, dice(0.8, 1.6), rounding=0.2, lumps=0.09, pattern=0.3)
    return [Item("plant", [slab(0.3, 0.3, 0, 0.4, y=size / 2 - 0.15, cylinder=True), leaves], dice.paint("dark"))]


def stool(dice: Dice) -> list[Item]:
    size, top = dice(0.3, 0.42), dice(0.45, 0.8)
    seat = slab(size, size, top - 0.06, top, cylinder=dice.chance(0.6))
    return [Item("stool", [seat, *legs(0.8 * size, 0.8 * size, top, 0.03, 0.1 * size)], dice.paint())]


def hanging(dice: Dice) -> list[Item]:
    """A towel, a coat or a fitting, for a wall."""
    top = dice(0.6, 2.1)
    if dice.chance(0.6):
        width, depth, height = dice.uniform((0.1, 0.03, 0.1), (0.4, 0.2, 0.45))
        return [Item("box", [slab(width, depth, top - height, top, rounding=dice(0, 0.05))], dice.paint())]
    return [coat(dice, max(top, 1))]


def pipe(dice: Dice) -> list[Item]:
    """Or a rail, or a conduit."""
    thickness, gap, height = dice(0.03, 0.12), dice(0, 0.08), dice(0.2, 2.3)
    upright = slab(thickness, thickness, 0, 2.6, y=gap, cylinder=True)
    level = slab(dice(0.5, 3), thickness, height, height + thickness, y=gap)
    return [Item("box", [dice.pick([upright, level])], dice.paint("white", "grey"))]


def debris(dice: Dice) -> list[Item]:
    """Scraps that a scanner leaves in the air, which nobody labels."""
    boxes, height = [], dice(0.5, 2.2)
    for _ in range(dice.integers(2, 7)):
        across, up, x, y, z = dice.uniform((0.03, 0.03, -0.4, 0, height), (0.3, 0.35, 0.4, 0.25, height + 0.6))
        boxes.append(slab(across, 0.02, z, z + up, x, y, turn=dice(0, 3), lean=dice(-1, 1), lumps=0.025))
    return [Item(None, boxes, dice.paint("white"))]


def clothes_rail(dice: Dice) -> list[Item]:
    width, top = dice(0.7, 1.8), dice(1.5, 1.9)
    shelf = Item("shelf", [slab(width, 0.4, top + 0.05, top + 0.08)], dice.paint("white"))
    clothes = [coat(dice, top).at(x, 0.32, np.pi / 2) for x in np.arange(0.2 - width / 2, width / 2, 0.14)]
    return [shelf, *clothes, *things_on(dice, width, 0.4, top + 0.08, 4)]


def rack(dice: Dice) -> list[Item]:
    """Open shelves that hold boxes. As in ScanNet, it is no bookshelf."""
    width, depth, top = dice.uniform((0.6, 0.35, 0.8), (1.5, 0.6, 2))
    levels = np.linspace(0.12, top, round(top / 0.5) + 1)
    frame = dice.pick([legs(width, depth, top, 0.03), legs(width, depth, top, 0.03), sides(width, depth, top, 0.03)])
    shelves = Item("shelf", [*frame, *(slab(width, depth, z - 0.03, z) for z in levels)], dice.paint("grey", "white"))
    return [shelves, *(thing for z in levels for thing in things_on(dice, width, depth, z, 4))]


def coat(dice: Dice, top: float) -> Item:
    cloth = slab(dice(0.25, 0.7), dice(0.05, 0.22), top - dice(0.4, 0.85), top, rounding=0.06, lumps=0.025)
    return Item("towel", [cloth], dice.paint())


def tangle(dice: Dice) -> list[Item]:
    """Rods and lumps, which stand in for bicycles, stands, instruments and bags."""
    boxes, (width, top) = [], dice.uniform((0.3, 0.4), (1.4, 1.6))
    for _ in range(dice.integers(2, 8)):
        across, depth, height = dice.permutation([dice(0.03, 0.12), dice(0.03, 0.4), dice(0.3, 0.9)])
        bottom, finish = dice(0, top - 0.3) * dice.chance(0.6), {"lean": dice(-0.6, 0.6), "lumps": dice(0, 0.03)}
        boxes.append(slab(across, depth, bottom, bottom + height, width * dice(-0.4, 0.4), dice(0.05, 0.25), **finish))
    return [Item("box", boxes, dice.paint("dark", "bright"))]


def wall_shelves(dice: Dice) -> list[Item]:
    width, depth, lowest = dice.uniform((0.5, 0.18, 1.0), (1.8, 0.35, 1.6))
    levels = lowest + 0.35 * np.arange(dice.integers(1, 4))
    shelves = Item("shelf", [slab(width, depth, z - 0.03, z) for z in levels], dice.paint("wood", "white"))
    return [shelves, *(thing for z in levels for thing in things_on(dice, width, depth, z, 4))]
