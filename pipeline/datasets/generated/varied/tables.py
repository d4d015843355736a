"""Tables and desks, with the seats around them."""

import numpy as np

from ..items import Box, Item, legs, moved, sides, slab
from .clutter import appliance, bag, lamp, row_of_books, screen, things_on
from .dice import Dice
from .seats import armchair, chair, in_use, office_chair, ottoman, side_chair, sofa
from .storage import bins, cupboard


def _table(dice: Dice, width: float, depth: float, top: float, round_share: float = 0.2) -> list[Box]:
    is_round = dice.chance(round_share)
    boxes = [
        slab(
            width, depth, top - dice(0.02, 0.14), top, cylinder=is_round, pattern=dice(0, 0.15), rounding=dice(0, 0.03)
        )
    ]
    inset, paint = 0.7 if is_round else dice(0.85, 1), dice.paint("dark", "grey") if dice.chance(0.4) else None
    if dice.chance(0.55 if is_round else 0.15):
        for x in (-width / 3, width / 3) if width > 1.4 else (0,):
            boxes.append(slab(0.08, 0.08, 0, top, x, depth / 2 - 0.04, paint=paint))
            boxes.append(slab(0.6 * depth, 0.6 * depth, 0, 0.03, x, 0.2 * depth, cylinder=True, paint=paint))
    elif dice.chance(0.12):  # a solid base
        boxes.append(
            slab(width * inset * 0.8, depth * inset * 0.8, 0, top, y=depth * (0.5 - 0.4 * inset), cylinder=is_round)
        )
    elif dice.chance(0.1):  # legs too thin to be scanned
        return boxes
    elif is_round or dice.chance(0.7):
        boxes += legs(width * inset, depth * inset, top, dice(0.02, 0.08), depth * (1 - inset) / 2, paint=paint)
    else:
        boxes += sides(width * inset, depth, top, 0.04)
    if top < 0.65 and dice.chance(0.3):
        boxes.append(slab(width, depth, 0.1, 0.15, cylinder=is_round))
    return boxes


def dining_set(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.7, 0.6, 0.68), (dice.pick([1.3, 2, 2, 4.5]), 1.5, 0.8))
    group = [Item("table", _table(dice, width, depth, top), dice.paint("wood", "wood", "white", "grey"))]
    group += things_on(dice, width, depth, top, dice.pick([0, 2, 8]))
    one, share = dice.pick([side_chair, side_chair, office_chair, office_chair, chair])(dice), dice(0.4, 1.2)
    count = max(1, int(width / (2 * one.boxes[0].right + dice(0.08, 0.4))))
    out, untidy = dice(0.1, 0.6), dice.skewed(0.05, 0.7)  # `out` is from the table's edge to a chair's back.
    places = [(x, side) for x in (np.arange(count) + 0.5) * width / count - width / 2 for side in (0, np.pi)]
    seats = [(x, depth / 2 - np.cos(side) * (depth / 2 + out + dice(0, untidy)), side) for x, side in places]
    seats += [
        (side * (width / 2 + out + dice(0.1, 0.3)), depth / 2, side * np.pi / 2) for side in (-1, 1) if depth > 0.8
    ]
    for x, y, angle in seats:
        if dice.chance(share):
            group += in_use(dice, one.at(x, y, angle + dice.normal(0, untidy)))
    return group


def rows_of_tables(dice: Dice) -> list[Item]:
    """As in a classroom, with the chairs on one side."""
    width, depth, aisle, step = dice.uniform((0.65, 0.45, 0.3, 0.85), (2.4, 0.75, 0.8, 1.2))
    table = Item("table" if width > 1 else "desk", _table(dice, width, depth, 0.74, 0), dice.paint("wood", "white"))
    one, count, group = dice.pick([side_chair, office_chair])(dice), max(1, int(width / 0.7)), []
    for row, column in np.ndindex(dice.integers(1, 4), dice.integers(1, 4)):
        seats = [x for x in (np.arange(count) + 0.5) * width / count - width / 2 if dice.chance(0.9)]
        own = [table, *(one.at(x, -dice(0.15, 0.55), dice.normal(0, 0.2)) for x in seats)]
        group += moved(own, column * (width + aisle), row * (depth + step), dice.normal(0, 0.04))
    return group


def rows_of_chairs(dice: Dice) -> list[Item]:
    one, askew = side_chair(dice), dice.skewed(0.02, 0.4)
    across, step = 2 * one.boxes[0].right + dice(0.06, 0.4), dice(0.85, 1.2)
    places = np.ndindex(dice.integers(1, 4), dice.integers(3, 7))
    return [one.at(column * across, row * step + dice(0, askew / 2), dice.normal(0, askew)) for row, column in places]


def desk(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.9, 0.5, 0.68), (dice.pick([1.3, 2, 3]), 0.85, 0.8))
    boxes, paint, near = _table(dice, width, depth, top, 0), dice.paint("wood", "wood", "white"), []
    for side in (-1, 1):
        x = side * (width / 2 - 0.21)
        if dice.chance(0.35):
            boxes.append(slab(0.42, depth - 0.03, dice.pick([0, 0.25]), top, x))
        elif width > 1.3 and dice.chance(0.4):
            drawers = Item("cabinet", cupboard(dice, 0.38, 0.55, 0, 0.6), dice.paint("grey", "white"))
            near += moved(dice.pick([[drawers], bag(dice), bins(dice)[:1]]), x - 0.08 * side, depth - 0.55)
    if dice.chance(0.35):
        boxes.append(slab(width, 0.03, dice(0, 0.4), top))
    if dice.chance(0.2):
        x, length = dice.pick([-1, 1]) * (width / 2 - 0.28), dice(1.3, 2.2)
        boxes += [slab(0.56, length, top - 0.04, top, x), slab(0.56, 0.04, 0, top, x, length - 0.04)]
    if dice.chance(0.2):  # a hutch
        shelf = top + dice(0.35, 0.6)
        boxes += [*sides(width, 0.28, shelf + dice(0, 0.35), 0.03, top), slab(width, 0.28, shelf - 0.03, shelf)]
        near.append(
            Item("box", row_of_books(dice, width, 0.25, shelf, 0.28, 0.6) or [slab(0.2, 0.2, shelf, shelf + 0.2)])
        )
    elif dice.chance(0.15):  # a cubicle's screen
        near.append(Item("wall", [slab(width + 0.1, 0.05, 0, dice(1.1, 1.7), y=-0.05)], dice.paint("grey", "bright")))
    group = [Item("desk", boxes, paint), *near, *things_on(dice, width, depth, top, dice.pick([3, 7, int(9 * width)]))]
    for x in dice.pick([[], [], [dice(-0.3, 0.3)], [dice(-0.3, 0.3)], [-0.29, 0.29]]):
        group.append(screen(dice, dice(0.38, 0.62), top, 0.15).at(x, 0, dice.normal(0, 0.2)))
    if dice.chance(0.25):
        group += moved(
            dice.pick([lamp(dice, top), [appliance(dice, top)]]), dice.pick([-1, 1]) * (width / 2 - 0.25), 0.05
        )
    if dice.chance(0.85):
        one = dice.pick([office_chair, office_chair, side_chair])(dice)
        group += in_use(dice, one.at(dice(-0.3, 0.3), depth + dice(0.12, 0.85), dice.normal(np.pi, 0.5)))
    return group


def side_table(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.4, 0.4, 0.45), (dice.pick([0.7, 1.9]), 0.8, 0.8))
    group = [Item("table", _table(dice, width, depth, top), dice.paint("wood")), *things_on(dice, width, depth, top, 4)]
    if dice.chance(0.25):
        group += moved(lamp(dice, top), 0, 0.1)
    elif dice.chance(0.2):
        group.append(appliance(dice, top))
    return group


def coffee_table(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.55, 0.45, 0.33), (1.35, 0.8, 0.52))
    table = Item("table", _table(dice, width, depth, top), dice.paint("wood", "dark"))
    group = [table, *things_on(dice, width, depth, top, 3)]
    return [*group, table.at(width + dice(0.04, 0.3), 0, dice.normal(0, 0.08))] if dice.chance(0.15) else group


def lounge(dice: Dice) -> list[Item]:
    """A sofa or a pair of armchairs, with low tables."""
    if dice.chance(0.7):
        group = sofa(dice)
    else:
        one = armchair(dice)
        gap = one.boxes[0].right + dice.pick([0.04, 0.35])
        group = [one.at(-gap, 0), one.at(gap, 0)]
    reach = max(item.corners()[:, 0].max() for item in group)
    if dice.chance(0.65):
        group += moved(dice.pick([coffee_table] * 4 + [ottoman])(dice), dice(-0.2, 0.2), dice(1.15, 1.5))
    if dice.chance(0.4):
        end = Item("table", _table(dice, 0.52, dice(0.5, 0.65), top := dice(0.48, 0.65)), dice.paint("wood"))
        group += moved([end, *things_on(dice, 0.5, 0.5, top, 2)], dice.pick([-1, 1]) * (reach + 0.32), 0.1)
    if dice.chance(0.25):
        group.append(chair(dice).at(reach + 0.7, 1.6, dice.normal(np.pi / 2, 0.4)))
    return group
