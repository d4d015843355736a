"""Cabinets, shelves, bins and radiators."""

import numpy as np

from ..items import Box, Item, sides, slab
from .clutter import screen, things_on
from .dice import Dice


def cupboard(dice: Dice, width: float, depth: float, bottom: float, top: float) -> list[Box]:
    """A body with doors or drawers, of which a scan shows little but the handles."""
    finish = {"pattern": dice(0, 0.15), "lumps": dice(0, 0.005)}
    boxes, handle = [slab(width, depth, bottom, top, **finish)], dice.paint("grey", "dark")
    if dice.chance(0.6):
        columns, rows = max(1, round(width / 0.5)), dice.pick([1, 1, 3])
        for x in (np.arange(columns) + 0.5) * width / columns - width / 2:
            for z in bottom + (np.arange(rows) + 0.6) * (top - bottom) / rows:
                boxes.append(slab(0.1, 0.02, z, z + 0.02, x, depth - 0.02, paint=handle))
    return boxes


def cabinet(dice: Dice) -> list[Item]:
    width, depth = dice(0.38, dice.pick([0.6, 1.3, 2.2])), dice(0.35, 0.68)
    top = dice.pick([dice(0.5, 0.8), dice(0.7, 1.4), dice(1.6, 2.45), dice(1.6, 2.45)])
    boxes = cupboard(dice, width, depth, dice(0, 0.08), top)
    if top < 1 and dice.chance(0.3):
        boxes.append(slab(width * dice(0.4, 0.9), depth, top / 2, top - 0.08, y=0.08, hollow=True))
    if top > 1.6 and dice.chance(0.3):  # a niche
        bottom = dice(0.6, 1.1)
        boxes.append(slab(width * dice(0.4, 0.85), depth, bottom, bottom + dice(0.3, 0.7), y=0.08, hollow=True))
    group = [Item("cabinet", boxes, dice.paint("wood", "wood", "white", "grey", "dark"))]
    if top < 1 and width > 0.9 and dice.chance(0.4):
        group.append(screen(dice, dice(0.7, min(width, 1.3)), top, 0.15))
    return group + things_on(dice, width, depth, top, 4)


def wall_cabinet(dice: Dice) -> list[Item]:
    boxes = cupboard(dice, dice(0.6, 2.2), dice(0.28, 0.4), dice(1.3, 1.6), dice(1.95, 2.45))
    return [Item("cabinet", boxes, dice.paint("wood", "white"))]


def bookshelf(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.55, 0.25, 0.8), (dice.pick([1.1, 2.4]), 0.42, 2.2))
    levels, full = np.linspace(0.08, top, round(top / dice(0.3, 0.42)) + 1), dice(0.3, 1)
    boxes = [
        slab(width, 0.02, 0, top),
        *sides(width, depth, top, 0.03),
        *(slab(width, depth, z - 0.03, z) for z in levels),
    ]
    for z in levels[:-1]:
        for x in np.arange(0.12 - width / 2, width / 2 - 0.08, 0.16):
            if dice.chance(full):
                boxes.append(
                    slab(0.16, depth * dice(0.55, 0.95), z, z + dice(0.12, 0.27), x, paint=dice.paint(), pattern=0.3)
                )
    return [Item("bookshelf", boxes, dice.paint("wood", "dark", "white")), *things_on(dice, width, depth, top, 3)]


def bins(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.22, 0.2, 0.26), dice.pick([(0.45, 0.36, 0.5), (0.6, 0.55, 1.05)]))
    shape = {"cylinder": dice.chance(0.4), "rounding": dice(0.01, 0.05)}
    boxes = [slab(width, depth, 0, top, lumps=dice(0, 0.008), **shape)]
    if dice.chance(0.75):
        boxes.append(slab(width - 0.06, depth - 0.06, top * dice(0.2, 0.8), top + 0.1, y=0.03, hollow=True, **shape))
    elif dice.chance(0.5):  # a lid
        boxes.append(slab(width + 0.04, depth + 0.04, top - 0.1, top + 0.04, y=-0.02, **shape | {"rounding": 0.06}))
    return [
        Item("trash can", boxes, dice.paint("dark", "grey", "bright", "white")).at(n * (width + dice(0.04, 0.12)), 0.03)
        for n in range(dice.pick([1, 1, 1, 2, 3]))
    ]


def radiator(dice: Dice) -> list[Item]:
    body = slab(dice(0.6, 1.9), dice(0.1, 0.3), dice(0, 0.15), dice(0.45, 0.85), folds=dice.pick([0, 0.012]))
    return [Item("radiator", [body], dice.paint("white", "grey"))]
