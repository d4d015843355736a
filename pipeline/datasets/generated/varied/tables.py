"""Tables and desks, with the seats around them."""

import numpy as np

from ..items import Box, Item, legs, moved, sides, slab
from .clutter import lamp, screen, things_on
from .dice import Dice
from .seats import armchair, chair, office_chair, ottoman, side_chair, sofa


def _table(dice: Dice, width: float, depth: float, top: float, round_share: float = 0.2) -> list[Box]:
    is_round = dice.chance(round_share)
    boxes = [slab(width, depth, top - dice(0.02, 0.14), top, cylinder=is_round, pattern=dice(0, 0.15))]
    inset, paint = 0.7 if is_round else dice(0.85, 1), dice.paint("dark", "grey") if dice.chance(0.4) else None
    if dice.chance(0.55 if is_round else 0.15):
        for x in (-width / 3, width / 3) if width > 1.4 else (0,):
            boxes.append(slab(0.08, 0.08, 0, top, x, depth / 2 - 0.04, paint=paint))
            boxes.append(slab(0.6 * depth, 0.6 * depth, 0, 0.03, x, 0.2 * depth, cylinder=True, paint=paint))
    elif is_round or dice.chance(0.7):
        boxes += legs(width * inset, depth * inset, top, dice(0.02, 0.08), depth * (1 - inset) / 2, paint=paint)
    else:
        boxes += sides(width * inset, depth, top, 0.04)
    if top < 0.65 and dice.chance(0.3):
        boxes.append(slab(width, depth, 0.1, 0.15, cylinder=is_round))
    return boxes


def dining_set(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.7, 0.65, 0.7), (dice.pick([1.3, 2, 3.8]), 1.35, 0.78))
    group = [Item("table", _table(dice, width, depth, top), dice.paint("wood", "wood", "white", "grey"))]
    group += things_on(dice, width, depth, top, dice.pick([1, 5]))
    one, count, share = (
        dice.pick([side_chair, side_chair, office_chair])(dice),
        int(width / dice(0.6, 0.85)),
        dice(0.4, 1),
    )
    out = dice(0.2, 0.6)  # from the table's edge to a chair's back
    for x in (np.arange(count) + 0.5) * width / max(count, 1) - width / 2:
        for side in (0, 1):
            if dice.chance(share):
                gap = out + dice(0, 0.25)
                group.append(one.at(x, depth + gap if side else -gap, side * np.pi + dice.normal(0, 0.22)))
    for side in (-1, 1):
        if dice.chance(share / 2):
            group.append(
                one.at(side * (width / 2 + dice(0.3, 0.7)), depth / 2, side * np.pi / 2 + dice.normal(0, 0.25))
            )
    return group


def desk(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.95, 0.5, 0.7), (2.1, 0.85, 0.79))
    boxes = _table(dice, width, depth, top, 0)
    for side in (-1, 1):
        if dice.chance(0.4):
            boxes.append(slab(0.42, depth - 0.03, dice.pick([0, 0.25]), top, side * (width / 2 - 0.21)))
    if dice.chance(0.3):
        boxes.append(slab(width, 0.03, dice(0, 0.4), top))
    if dice.chance(0.15):
        x, length = dice.pick([-1, 1]) * (width / 2 - 0.28), dice(1.3, 1.9)
        boxes += [slab(0.56, length, top - 0.04, top, x), slab(0.56, 0.04, 0, top, x, length - 0.04)]
    elif dice.chance(0.15):
        boxes += [*sides(width, 0.3, top + 0.7, 0.03, top), slab(width, 0.3, top + 0.5, top + 0.55)]
    group = [Item("desk", boxes, dice.paint("wood", "wood", "white")), *things_on(dice, width, depth, top, 7)]
    for x in dice.pick([[], [dice(-0.3, 0.3)], [dice(-0.3, 0.3)], [-0.29, 0.29]]):
        group.append(screen(dice, dice(0.42, 0.58), top, 0.15).at(x, 0, dice.normal(0, 0.15)))
    if dice.chance(0.8):
        one = dice.pick([office_chair, office_chair, side_chair])(dice)
        group.append(one.at(dice(-0.3, 0.3), depth + dice(0.2, 0.85), dice.normal(np.pi, 0.5)))
    return group


def side_table(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.4, 0.4, 0.45), (dice.pick([0.7, 1.9]), 0.8, 0.8))
    group = [Item("table", _table(dice, width, depth, top), dice.paint("wood")), *things_on(dice, width, depth, top, 4)]
    if dice.chance(0.25):
        group += moved(lamp(dice, top), 0, 0.1)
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
        one, gap = armchair(dice), dice.pick([0.52, 0.85])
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
