"""Things of no scored class, which hide objects and are mistaken for them."""

import numpy as np

from ..items import Item, legs, slab
from .dice import Dice


def oddment(dice: Dice, bottom: float, largest: float = 0.35) -> Item:
    """One to three small shapes, around the origin."""
    boxes, paint = [], dice.paint()
    for _ in range(dice.pick([1, 1, 2, 3])):
        width, depth, height = dice.uniform(0.2, 1, 3) * largest * (1, 1, dice.pick([0.3, 1, 1.2]))
        finish = {"rounding": dice(0, 0.08), "cylinder": dice.chance(0.3), "lumps": dice.pick([0, 0, 0.02])}
        x, y = dice.normal(0, largest / 6, 2)
        boxes.append(slab(width, depth, bottom, bottom + height, x, y - depth / 2, pattern=dice(0, 0.3), **finish))
        bottom += height * dice.chance(0.4)
    return Item("box", boxes, paint)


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
    top = dice(0.9, 1.9)
    if dice.chance(0.5):
        return [oddment(dice, top - 0.3).at(0, 0.3)]
    return [coat(dice, top)]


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
