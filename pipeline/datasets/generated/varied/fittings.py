"""Kitchens and bathrooms."""

from ..items import Item, moved, slab
from .clutter import things_on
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


def _counter(dice: Dice, width: float, sink_share: float, on_cabinet: bool = True) -> list[Item]:
    depth, top = dice(0.52, 0.66), dice(0.8, 0.94)
    boxes = [slab(width, depth, top - dice(0.03, 0.06), top, pattern=dice(0, 0.15))]
    if dice.chance(0.6):
        boxes.append(slab(width, 0.03, top, top + 0.1))
    group = []
    if on_cabinet:
        body = [*cupboard(dice, width, depth - 0.035, 0.1, top - 0.05), slab(width, depth - 0.11, 0, 0.1)]
        group.append(Item("cabinet", body, dice.paint("wood", "wood", "white")))
    group += [
        Item("counter", boxes, dice.paint("white", "grey", "dark")),
        *things_on(dice, width, 0.4, top, int(3 * width)),
    ]
    if dice.chance(sink_share):
        size = min(dice(0.38, 0.8), width - 0.15)
        shape = {"cylinder": size < 0.55 and dice.chance(0.6), "rounding": 0.04}
        basin = [
            slab(size + 0.06, 0.44, top - 0.22, top + 0.008, y=0.08, **shape),
            slab(size, 0.36, top - dice(0.12, 0.18), top + 0.45, y=0.13, hollow=True, **shape),
            slab(0.04, 0.14, top, top + dice(0.08, 0.3), y=0.04),
        ]
        group.append(Item("sink", basin, dice.paint("white", "grey")).at((width - size - 0.1) * dice(-0.5, 0.5), 0))
    return group


def kitchen(dice: Dice) -> list[Item]:
    width = dice(0.9, 2.8)
    group = _counter(dice, width, 0.7)
    paint, left = group[0].paint, width / 2
    if dice.chance(0.5):
        stove = [slab(0.75, 0.66, 0, 0.91), slab(0.75, 0.08, 0.9, 1.12), slab(0.75, 0.42, 1.5, 1.72)]
        group.append(Item("stove", stove, dice.paint("white", "dark", "grey")).at(-left - 0.385, 0))
        left += 0.77
        if dice.chance(0.4):
            group += moved(_counter(dice, 0.6, 0), -left - 0.3, 0)
            left += 0.6
    if dice.chance(0.85):
        span = (width / 2 + left) * dice(0.55, 1)
        above = cupboard(dice, span, dice(0.3, 0.38), dice(1.32, 1.52), dice(2.05, 2.3))
        group.append(Item("cabinet", above, paint).at((width - span) / 2, 0))
    if dice.chance(0.55):
        group += moved(refrigerator(dice, 0), width / 2 + 0.48, 0)
    return group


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
    boxes.append(slab(width, length - 0.2, 0.2, seat, y=0.2, rounding=0.05, cylinder=True))
    if dice.chance(0.55):
        boxes.append(slab(width - 0.13, length - 0.38, 0.24, 0.6, y=0.3, cylinder=True, hollow=True))
        boxes.append(slab(width, 0.04, seat, seat + 0.4, y=0.2, rounding=0.02, lean=0.1))
    tank = slab(width + 0.07, 0.2, 0.36, dice(0.68, 0.85), rounding=0.03)
    return [Item("toilet", [*boxes, tank if dice.chance(0.8) else slab(0.06, 0.15, 0.3, 0.75)], dice.paint("white"))]


def bath(dice: Dice) -> list[Item]:
    """A bathtub or a shower, perhaps behind a curtain."""
    width, depth, top = dice.uniform((1.35, 0.68, 0.34), (1.7, 0.82, 0.58))
    tub = [slab(width, depth, 0, top, rounding=0.02)]
    tub.append(slab(width - 0.2, depth - 0.18, 0.08, top + 0.3, y=0.09, rounding=0.12, hollow=True))
    group = [Item("bathtub", tub, dice.paint("white"))] if dice.chance(0.8) else []
    if not group or dice.chance(0.7):
        drawn, finish = width * dice(0.25, 1), {"folds": dice(0.015, 0.05), "pattern": dice(0, 0.3)}
        cloth = slab(drawn, 0.03, dice(0.1, 0.45), dice(1.8, 2.05), dice.pick([-1, 1]) * (width - drawn) / 2, **finish)
        group.append(Item("shower curtain", [cloth], dice.paint("white", "bright")).at(0, depth + dice(-0.05, 0.04)))
    return group
