"""Cabinets, shelves, bins and radiators."""

from dataclasses import replace

import numpy as np

from ..items import Box, Item, legs, moved, sides, slab
from .clutter import appliance, row_of_books, screen, things_on
from .dice import Dice


def cupboard(dice: Dice, width: float, depth: float, bottom: float, top: float) -> list[Box]:
    """A body with doors or drawers, of which a scan shows little but the handles and the seams."""
    finish = {"pattern": dice(0, 0.15), "lumps": dice(0, 0.005)}
    boxes, handle = [slab(width, depth, bottom, top, **finish)], dice.paint("grey", "dark")
    columns, rows = max(1, round(width / dice(0.4, 0.8))), dice.pick([1, 1, 2, max(1, round((top - bottom) / 0.3))])
    across, up, proud = width / columns, (top - bottom) / rows, dice.pick([0, 0, dice(0.005, 0.025)])
    has_handles, front = dice.chance(0.6), dice.paint() if dice.chance(0.15) else None
    for x in (np.arange(columns) + 0.5) * across - width / 2:
        for z in bottom + np.arange(rows) * up:
            if proud:
                boxes.append(slab(across - 0.08, 0.05, z + 0.04, z + up - 0.04, x, depth + proud - 0.05, paint=front))
            if has_handles:
                boxes.append(slab(0.1, 0.02, z + 0.6 * up, z + 0.6 * up + 0.02, x, depth + proud - 0.02, paint=handle))
    return boxes


def cabinet(dice: Dice) -> list[Item]:
    width, depth = dice(0.38, dice.pick([0.6, 1.3, 1.3, 2.2, 3.5])), dice(0.3, 0.68)
    top = dice.pick([dice(0.5, 0.8), dice(0.7, 1.1), dice(0.7, 1.5), dice(1.6, 2.45), dice(1.6, 2.45)])
    boxes, paint = (
        cupboard(dice, width, depth, dice.skewed(0, 0.2), top),
        dice.paint("wood", "wood", "white", "grey", "dark"),
    )
    if top < 1.6 and dice.chance(0.4):
        boxes.append(slab(width + 0.04, depth + 0.03, top - 0.03, top, paint=dice.pick([paint, dice.paint()])))
    inside = []
    for _ in dice.up_to(dice.pick([0, 0, 1 + int(width)])):  # niches
        across, bottom = min(width * dice(0.3, 0.9), 1.2), top * dice(0.3, 0.6)
        x, height = (width - across - 0.08) * dice(-0.5, 0.5), min(dice(0.25, 0.8), top - bottom - 0.08)
        boxes.append(slab(across, depth, bottom, bottom + height, x, 0.08, hollow=True))
        inside += moved(things_on(dice, across, depth, bottom, 3), x, 0)
    group = [Item("cabinet", boxes, paint), *inside]
    if top < 1.1 and width > 0.9 and dice.chance(0.3):
        group.append(screen(dice, dice(0.7, min(width, 1.3)), top, 0.15))
    elif top < 1.3 and dice.chance(0.25):
        group.append(appliance(dice, top))
    return group + things_on(dice, width, depth, top, dice.pick([0, 3, 6]))


def file_cabinets(dice: Dice) -> list[Item]:
    width, depth, paint = dice.pick([0.4, 0.45, 0.9]), dice(0.45, 0.7), dice.paint("grey", "white", "dark")
    group = []
    for place in range(dice.pick([1, 1, 2, 3])):
        top = dice.pick([0.7, 0.7, 1.02, 1.33, 1.6])
        one = [Item("cabinet", cupboard(dice, width, depth, 0, top), paint), *things_on(dice, width, depth, top, 2)]
        group += moved(one, place * (width + 0.04), dice(0, 0.04))
    return group


def wall_cabinet(dice: Dice) -> list[Item]:
    boxes = cupboard(dice, dice(0.5, 2.8), dice(0.15, 0.42), dice(1.2, 1.6), dice(1.9, 2.45))
    return [Item("cabinet", boxes, dice.paint("wood", "white"))]


def tv_stand(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.8, 0.35, 0.35), (1.8, 0.5, 0.65))
    boxes = [*sides(width, depth, top, 0.04), *(slab(width, depth, z - 0.04, z) for z in (0.1, 0.6 * top, top))]
    television = screen(dice, dice(0.7, 1.3), top, 0.15)
    return [Item("tv stand", boxes, dice.paint("dark", "wood")), television, *things_on(dice, width, depth, 0.1, 3)]


def _bookcase(dice: Dice, width: float, depth: float, top: float) -> Item:
    levels, full = np.linspace(0.08, top, round(top / dice(0.28, 0.42)) + 1), dice(0.35, 1.2)
    boxes = [slab(width, 0.02, 0, top), *(slab(width, depth, z - 0.03, z) for z in levels)]
    boxes += [slab(0.03, depth, 0, top, x) for x in np.linspace(-width / 2, width / 2, 2 + int(width / dice(0.5, 1.2)))]
    for z in levels[:-1]:
        boxes += row_of_books(dice, width, depth, z, levels[1] - levels[0] - 0.03, full)
    return Item("bookshelf", boxes, dice.paint("wood", "dark", "white"))


def bookshelf(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.55, 0.24, 0.75), (dice.pick([1.1, 1.1, 3]), 0.42, 2.25))
    return [_bookcase(dice, width, depth, top), *things_on(dice, width, depth, top, 3)]


def stacks(dice: Dice) -> list[Item]:
    """A library's rows of shelves, with books on both sides."""
    width, top, step = dice.uniform((1.5, 1.1, 1.5), (4, 2.3, 1.9))
    one = _bookcase(dice, width, 0.28, top)
    both = replace(one, boxes=[*one.boxes, *(box._replace(back=-box.front, front=-box.back) for box in one.boxes)])
    return [both.at(0, 0.3 + row * step) for row in range(dice.integers(1, 4))]


def bins(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.22, 0.2, 0.26), dice.pick([(0.45, 0.36, 0.5), (0.6, 0.55, 1.05)]))
    shape = {"cylinder": dice.chance(0.4), "rounding": dice(0.01, 0.05), "taper": dice(0, 0.25)}
    boxes = [slab(width, depth, 0, top, lumps=dice.skewed(0, 0.02), pattern=dice(0, 0.2), **shape)]
    if dice.chance(0.75):
        boxes.append(slab(width - 0.06, depth - 0.06, top * dice(0.2, 0.8), top + 0.1, y=0.03, hollow=True, **shape))
    elif dice.chance(0.5):  # a lid
        boxes.append(
            slab(width + 0.04, depth + 0.04, top - 0.1, top + 0.04, y=-0.02, **shape | {"rounding": 0.06, "taper": 0})
        )
    return [
        Item("trash can", boxes, dice.paint("dark", "grey", "bright", "white")).at(n * (width + dice(0.04, 0.12)), 0.03)
        for n in range(dice.pick([1, 1, 1, 2, 3]))
    ]


def radiator(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.6, 0.08, 0.25), (dice.pick([1.4, 3]), 0.32, 0.9))
    body = slab(width, depth, dice(0, 0.15), top, y=dice(0, 0.06), folds=dice.pick([0, 0.012]), rounding=dice(0, 0.04))
    return [Item("radiator", [body], dice.paint("white", "grey"))]


def piano(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((1.3, 0.3, 0.9), (1.55, 0.4, 1.3))
    boxes = [slab(width, depth, 0, top), slab(width, depth + 0.26, 0.62, 0.76), *legs(width, depth + 0.26, 0.65)]
    seat = Item("bench", [slab(0.75, 0.35, 0.42, 0.5), *legs(0.75, 0.35, 0.45)], paint := dice.paint("dark", "wood"))
    return [Item("piano", boxes, paint), seat.at(0, depth + dice(0.2, 0.5)), *things_on(dice, width, depth, top, 4)]
