"""Kitchens and bathrooms."""

import numpy as np

from ..items import Item, moved, slab
from .clutter import appliance, stool, things_on
from .dice import Dice
from .storage import cupboard


def refrigerator(dice: Dice, small_share: float = 0.3) -> list[Item]:
    sizes = (
        ((0.44, 0.44, 0.5), (0.56, 0.56, 0.92)) if dice.chance(small_share) else ((0.6, 0.62, 1.45), (0.92, 0.8, 1.85))
    )
    width, depth, top = dice.uniform(*sizes)
    boxes = [slab(width, depth, 0.03, top, y=0.04, rounding=dice(0.01, 0.04), pattern=dice(0, 0.06))]
    boxes.append(slab(0.03, 0.04, top * dice(0.3, 0.5), top * 0.9, dice.pick([-0.4, 0, 0.4]) * width, depth + 0.04))
    for _ in dice.up_to(dice.pick([0, 5])):  # notes on its door
        z = top * dice(0.5, 0.85)
        boxes.append(slab(0.14, 0.03, z, z + 0.14, width * dice(-0.3, 0.3), depth + 0.012, paint=dice.paint()))
    return [
        Item("refrigerator", boxes, dice.paint("white", "white", "grey", "dark")),
        *things_on(dice, width, depth, top, 2),
    ]


def _counter(dice: Dice, width: float, sink_share: float, on_cabinet: bool = True, corner: float = 0) -> list[Item]:
    """With a `corner`, its right end goes on for so far into the room."""
    depth, top = dice(0.52, 0.68), dice(0.8, 0.96)
    boxes = [slab(width, depth, top - dice(0.03, 0.07), top, pattern=dice(0, 0.2))]
    body = [*cupboard(dice, width, depth - 0.035, 0.1, top - 0.05), slab(width, depth - 0.11, 0, 0.1)]
    if corner:
        boxes.append(slab(depth, corner, boxes[0].bottom, top, (width - depth) / 2, pattern=boxes[0].pattern))
        body.append(slab(depth - 0.05, corner - 0.03, 0, top - 0.05, (width - depth) / 2))
    if dice.chance(0.6):
        boxes.append(slab(width, 0.03, top, top + 0.1))
    group = [Item("cabinet", body, dice.paint("wood", "wood", "white"))] if on_cabinet else []
    group += [
        Item("counter", boxes, dice.paint("white", "grey", "dark", "wood")),
        *things_on(dice, width, 0.4, top, int(dice.pick([2, 4, 8]) * width)),
    ]
    if width > 1.2 and dice.chance(0.4):
        group.append(appliance(dice, top).at(dice.pick([-1, 1]) * (width / 2 - 0.3), 0))
    if dice.chance(sink_share):
        size = min(dice(0.38, 0.8), width - 0.15)
        shape = {"cylinder": size < 0.55 and dice.chance(0.6), "rounding": 0.04}
        basin = [
            slab(size + 0.06, 0.44, top - 0.22, top + 0.008, y=0.08, **shape),
            slab(size, 0.36, top - dice(0.1, 0.2), top + 0.45, y=0.13, hollow=True, **shape),
            slab(0.04, 0.14, top, top + dice(0.08, 0.3), y=0.04),
        ]
        if size > 0.65 and dice.chance(0.5):  # two bowls
            basin.append(slab(0.03, 0.4, top - 0.2, top - 0.02, y=0.1))
        group.append(Item("sink", basin, dice.paint("white", "grey")).at((width - size - 0.1) * dice(-0.5, 0.5), 0))
    return group


def kitchen(dice: Dice) -> list[Item]:
    width = dice(0.6, dice.pick([2, 3.6]))
    corner = dice(1.2, 2.2) if width > 1.4 and dice.chance(0.3) else 0
    group = _counter(dice, width, 0.7, corner=corner)
    paint, left, right = group[0].paint, width / 2, width / 2
    depth, bottom, top = dice.uniform((0.3, 1.3, 2.0), (0.4, 1.55, 2.5))
    above = []
    if dice.chance(0.5):
        stove = [slab(0.75, 0.66, 0, 0.91), slab(0.75, 0.08, 0.9, 1.12), slab(0.75, 0.42, dice(1.3, 1.6), 1.72)]
        group.append(Item("stove", stove, dice.paint("white", "dark", "grey")).at(-left - 0.385, 0))
        above.append(slab(0.77, depth, 1.74, top, -left - 0.385))
        left += 0.77
        if dice.chance(0.4):
            group += moved(_counter(dice, 0.6, 0), -left - 0.3, 0)
            above.append(slab(0.6, depth, bottom, top, -left - 0.3))
            left += 0.6
    if not corner and dice.chance(0.6):
        fridge = refrigerator(dice, 0)
        body = fridge[0].boxes[0]
        right += 2 * body.right + 0.05
        if top > body.top + 0.3 and dice.chance(0.6):  # It is built in.
            fridge = fridge[:1]
            above.append(slab(2 * body.right + 0.05, dice.pick([depth, 0.6]), body.top + 0.05, top, right - body.right))
        group += moved(fridge, right - body.right - 0.02, 0)
    if dice.chance(0.85):
        boxes = cupboard(dice, width, depth, bottom, top)
        if width > 1.6 and dice.chance(0.3):  # It is shorter over a sink.
            boxes.append(slab(0.7, depth + 0.1, bottom - 0.05, bottom + 0.35, dice(-0.3, 0.3), 0.02, hollow=True))
        group.append(Item("cabinet", boxes + above, paint))
        if dice.chance(0.35):
            soffit = slab(left + right, depth + 0.03, top, 3.2, (right - left) / 2)
            group.append(Item("wall", [soffit], dice.paint("white")))
    if not corner and dice.chance(0.25):
        pantry = dice(0.45, 0.9)
        group.append(Item("cabinet", cupboard(dice, pantry, 0.6, 0, top), paint).at(right + pantry / 2, 0))
    return group


def island(dice: Dice) -> list[Item]:
    """A counter in the open, on cabinets or on a low wall, perhaps with stools."""
    width = dice(1.1, 2.6)
    if dice.chance(0.6):
        group = _counter(dice, width, 0.3)
    else:
        top, depth = dice(0.9, 1.2), dice(0.35, 0.6)
        wall = Item("wall", [slab(width - 0.1, 0.14, 0, top - 0.04, y=depth - 0.2)], dice.paint("white", "wood"))
        bar = Item("counter", [slab(width, depth, top - 0.05, top)], dice.paint("wood", "grey", "dark"))
        group = [wall, bar, *things_on(dice, width, depth, top, 4)]
    one = stool(dice)[0]
    return group + [one.at(width * (0.3 * place - 0.3), -0.5) for place in dice.up_to(dice.pick([0, 3]))]


def washstand(dice: Dice) -> list[Item]:
    if dice.chance(0.65):
        return _counter(dice, dice(0.6, 1.7), 1, dice.chance(0.75))
    width, depth, top = dice.uniform((0.45, 0.38, 0.78), (0.68, 0.52, 0.9))
    shape = {"rounding": dice(0.03, 0.08), "cylinder": dice.chance(0.3)}
    boxes = [slab(width, depth, top - 0.2, top, **shape), slab(0.15, 0.15, dice.pick([0, 0.45]), top - 0.1, y=0.08)]
    boxes.append(slab(width - 0.12, depth - 0.16, top - 0.14, top + 0.2, y=0.1, hollow=True, **shape))
    return [Item("sink", [*boxes, slab(0.05, 0.12, top, top + 0.12)], dice.paint("white"))]


def toilet(dice: Dice) -> list[Item]:
    width, length, seat = dice.uniform((0.35, 0.62, 0.38), (0.44, 0.78, 0.47))
    boxes = [slab(0.22, length - 0.22, 0, 0.3, y=0.08, rounding=0.08)]
    boxes.append(slab(width, length - 0.2, 0.15, seat, y=0.2, rounding=0.05, cylinder=True, taper=dice(0, 0.4)))
    if dice.chance(0.55):
        boxes.append(slab(width - 0.13, length - 0.38, 0.24, 0.6, y=0.3, cylinder=True, hollow=True))
        if dice.chance(0.6):
            boxes.append(slab(width, 0.04, seat, seat + 0.4, y=0.2, rounding=0.02, lean=0.1))
    tank = slab(width + 0.07, 0.2, 0.36, dice(0.68, 0.85), rounding=0.03)
    return [Item("toilet", [*boxes, tank if dice.chance(0.7) else slab(0.06, 0.15, 0.3, 0.75)], dice.paint("white"))]


def stalls(dice: Dice) -> list[Item]:
    """Toilets between partitions."""
    width, depth, count, paint = dice(0.85, 1.1), dice(1.3, 1.6), dice.integers(1, 4), dice.paint("grey", "white")
    partition, leaf = Item("wall", [slab(0.04, depth, 0.3, 1.8)], paint), slab(0.62, 0.04, 0.3, 1.8, 0.31)
    group = [partition.at(-width / 2, 0)]
    for x in np.arange(count) * width:
        door = Item("door", [leaf], paint).at(x - width / 2 + 0.1, depth, dice(-1.4, 1.4))
        group += [*moved(toilet(dice), x, 0), partition.at(x + width / 2, 0), door]
    return group


def washing_machines(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.6, 0.6, 0.85), (0.72, 0.75, 1))
    boxes = [slab(width, depth, 0, top, y=0.08, rounding=0.03), slab(width, 0.14, top, top + dice(0, 0.16), y=0.08)]
    if dice.chance(0.6):
        boxes.append(slab(0.42, 0.3, 0.3, 0.72, y=depth, rounding=0.14, hollow=True, paint=dice.paint("dark")))
    one = Item("washing machine", boxes, dice.paint("white"))
    return [one.at(place * (width + 0.05), 0) for place in range(dice.integers(1, 4))]


def water_cooler(dice: Dice) -> list[Item]:
    bottle = slab(0.27, 0.27, 0.95, dice(1, 1.4), y=0.08, cylinder=True, rounding=0.05, paint=dice.paint("grey"))
    return [
        Item("water cooler", [slab(0.33, 0.33, 0, 0.97, y=0.05, rounding=0.03), bottle], dice.paint("white", "dark"))
    ]


def bath(dice: Dice) -> list[Item]:
    """A bathtub or a shower, perhaps behind a curtain."""
    width, depth, top = dice.uniform((1.35, 0.68, 0.34), (1.7, 0.82, 0.58))
    tub = [slab(width, depth, 0, top, rounding=0.02)]
    tub.append(slab(width - 0.2, depth - 0.18, 0.08, top + 0.3, y=0.09, rounding=0.12, hollow=True))
    group = [Item("bathtub", tub, dice.paint("white"))] if dice.chance(0.8) else []
    if not group or dice.chance(0.7):
        drawn, finish = width * dice(0.25, 1), {"folds": dice(0.005, 0.05), "pattern": dice(0, 0.3)}
        finish |= {"lumps": dice(0, 0.02), "bend": -dice.skewed(0, 0.15)}
        cloth = slab(drawn, 0.03, dice(0.1, 0.45), dice(1.8, 2.05), dice.pick([-1, 1]) * (width - drawn) / 2, **finish)
        group.append(Item("shower curtain", [cloth], dice.paint("white", "bright")).at(0, depth + dice(-0.05, 0.04)))
    return group
