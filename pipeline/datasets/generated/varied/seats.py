"""Chairs, sofas and beds."""

import numpy as np

from ..items import Box, Item, legs, moved, sides, slab
from .clutter import coat, lamp, oddment, things_on
from .dice import Dice


def chair(dice: Dice) -> Item:
    return dice.pick([side_chair, side_chair, office_chair, office_chair, armchair, armchair])(dice)


def _seat_and_back(dice: Dice, width: float, seat: float, top: float) -> list[Box]:
    bottom = min(seat + dice.pick([-0.05, -0.05, dice(0.05, 0.25)]), top - 0.1)
    shape = {"lean": dice(0, 0.3), "rounding": dice(0, 0.05), "bend": dice.skewed(0, 0.2), "taper": dice(-0.3, 0.25)}
    back = slab(width * dice(0.8, 1.05), dice(0.03, 0.1), bottom, top, y=-0.03, **shape)
    cushion = slab(width, width * dice(0.9, 1.1), seat - dice(0.03, 0.12), seat, rounding=dice(0, 0.06))
    return [cushion._replace(cylinder=dice.chance(0.2), lean=dice(0, 0.08)), back]


def _arms(dice: Dice, width: float, seat: float) -> list[Box]:
    top, paint = seat + dice(0.14, 0.25), dice.paint("dark", "wood")
    posts = [slab(0.03, 0.04, seat - 0.05, top, x, 0.65 * width, paint=paint) for x in (-width / 2, width / 2)]
    return [*sides(width + dice(0.04, 0.16), width * dice(0.7, 1), top, 0.05, top - 0.04, paint=paint), *posts]


def side_chair(dice: Dice) -> Item:
    width, seat, top = dice.uniform((0.38, 0.4, 0.72), (0.58, 0.5, 1.05))
    if dice.chance(0.06):  # for a bar, or on a stack of its like
        seat, top = seat + 0.27, top + 0.2
    frame = dice.paint("wood", "dark", "grey")
    boxes = _seat_and_back(dice, width, seat, top) + sides(width, 0.03, top - 0.1, 0.03, seat, paint=frame)
    if dice.chance(0.65):  # Thin legs often go unseen.
        boxes += legs(width, width, seat, dice(0.02, 0.05), paint=frame)
        if dice.chance(0.25):
            boxes += sides(width, width, (height := dice.pick([0.04, 0.22])), 0.03, height - 0.04, paint=frame)
    if dice.chance(0.35):
        boxes += _arms(dice, width, seat)
    if dice.chance(0.05):  # a tablet to write on
        boxes.append(slab(dice(0.3, 0.55), 0.32, 0.69, 0.72, 0.12, 0.7 * width, paint=dice.paint("wood", "white")))
    return Item("chair", boxes, frame if dice.chance(0.4) else dice.paint())


def office_chair(dice: Dice) -> Item:
    width, seat, top = dice.uniform((0.44, 0.42, 0.8), (0.6, 0.58, 1.25))
    dark, middle = dice.paint("dark"), width / 2
    boxes = [*_seat_and_back(dice, width, seat, top), slab(0.08, 0.04, seat - 0.08, seat + 0.25, y=-0.04, paint=dark)]
    if dice.chance(0.7):
        boxes += [slab(0.06, 0.06, 0.06, seat, y=middle - 0.03, paint=dark)]
        for angle in np.arange(5) * 2 * np.pi / 5 + dice(0, 1):
            x, y = 0.16 * np.cos(angle), middle + 0.16 * np.sin(angle)
            boxes.append(slab(0.32, 0.04, 0.04, 0.1, x, y, turn=angle, paint=dark))
    if dice.chance(0.65):
        boxes += _arms(dice, width, seat)
    return Item("chair", boxes, dice.paint("dark", "dark", "bright"))


def armchair(dice: Dice) -> Item:
    width, depth = dice(0.58, 1.05), dice(0.58, 0.95)
    if dice.chance(0.75):
        return Item("chair", _upholstered(dice, width, depth), dice.paint())
    seat, top, bottom = dice(0.38, 0.48), dice(0.68, 0.85), dice.pick([0, 0.3])  # a tub
    soft = {"rounding": dice(0.03, 0.08), "cylinder": True}
    boxes = [
        slab(width, depth, bottom, top, taper=dice(0, 0.25), **soft),
        *legs(width - 0.25, depth - 0.25, 0.3, 0.04, 0.12),
    ]
    boxes.append(slab(width - dice(0.12, 0.25), 1.6 * depth, seat, 1.2, y=0.1, hollow=True, **soft))
    if dice.chance(0.3):
        boxes.append(slab(0.75 * width, 0.1, seat, dice(0.95, 1.2), lean=0.15, bend=0.1, rounding=0.05))
    return Item("chair", boxes, dice.paint())


def _upholstered(dice: Dice, width: float, depth: float, corner: float = 0) -> list[Box]:
    """With a `corner`, it goes on for so far along one side."""
    seat, top, bottom = dice(0.34, 0.52), dice(0.62, 1.05), dice.pick([0, dice(0.05, 0.28)])
    soft = {"rounding": dice(0.02, 0.12), "lumps": dice.skewed(0, 0.035), "pattern": dice(0, 0.15)}
    thickness, lean = depth * dice(0.12, 0.4), dice(0, 0.28)
    boxes = [
        slab(width, depth, bottom, seat, **soft),
        slab(width, thickness, bottom, top, lean=lean, bend=dice.skewed(0, 0.15), **soft),
        *legs(width - 0.05, depth, bottom + 0.05, 0.04),
    ]
    if dice.chance(0.5):  # a pair of cushions for each sitter
        places = max(1, round(width / 0.75))
        each, plump, rise = (width - 0.2) / places, soft | {"rounding": 0.09}, dice(-0.05, 0.12)
        for x in (np.arange(places) - (places - 1) / 2) * each:
            boxes.append(slab(each - 0.03, depth - thickness, seat - 0.15, seat + 0.05, x, thickness, **plump))
            boxes.append(slab(each - 0.04, 0.2, seat, top + rise, x, thickness - 0.1, lean=lean + 0.12, **plump))
    arm = min(top, seat + dice(0.08, 0.35))
    if dice.chance(0.15):
        wood = dice.paint("wood")
        boxes += [
            *sides(width + 0.1, depth, arm, 0.06, arm - 0.05, paint=wood),
            *legs(width + 0.1, depth, arm, paint=wood),
        ]
    elif dice.chance(0.86):
        boxes += sides(width, depth * dice(0.8, 1), arm, min(dice(0.06, 0.3), width / 5), bottom, **soft)
    for side in dice.pick([[-1], [1], [-1], [1], [-1, 1]]) if corner else ():
        boxes.append(slab(0.85, corner, bottom, seat, side * (width - 0.85) / 2, **soft))
        if dice.chance(0.7):
            boxes.append(slab(0.26, corner, bottom, top, side * (width - 0.26) / 2, **soft))
    return boxes


def in_use(dice: Dice, one: Item) -> list[Item]:
    """A chair, now and then with a coat over its back or something on its seat."""
    if dice.chance(0.88):
        return [one]
    thing = dice.pick([coat(dice, one.boxes[1].top + 0.03).at(0, -0.1), oddment(dice, one.boxes[0].top).at(0, 0.28)])
    return [one, thing.placed(one.origin, one.angle)]


def chairs_in_a_row(dice: Dice) -> list[Item]:
    one = chair(dice)
    step, askew = 2 * max(box.right for box in one.boxes) + dice.skewed(0, 0.4), dice.skewed(0.02, 0.5)
    row = (one.at(n * step, dice(0.1, 0.2), dice.normal(0, askew)) for n in range(dice.pick([1, 1, 2, 2, 3, 4, 6])))
    return [item for each in row for item in in_use(dice, each)]


def sofa(dice: Dice) -> list[Item]:
    width, depth = dice(1.2, dice.pick([1.9, 3.2])), dice(0.68, 1.05)
    corner = dice(1.5, 2.5) if width > 1.9 and dice.chance(0.45) else 0
    group = [Item("couch", _upholstered(dice, width, depth, corner), dice.paint())]
    for _ in dice.up_to(dice.pick([0, 4])):
        cushion = Item("pillow", [slab(0.42, 0.14, 0.45, 0.85, rounding=0.07, lean=0.45, lumps=0.015)], dice.paint())
        group.append(cushion.at(width * dice(-0.38, 0.38), 0.35, dice.normal(0, 0.35)))
    return group + things_on(dice, width, 0.4, 0.42, dice.pick([0, 2]), 0.4)


def ottoman(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.4, 0.38, 0.35), (1.3, 0.65, 0.5))
    bottom = dice.pick([0.02, 0.25])
    boxes = [slab(width, depth, bottom, top, rounding=dice(0.02, 0.08), cylinder=width < 0.6 and dice.chance(0.5))]
    return [Item("ottoman", boxes + legs(width - 0.1, depth - 0.1, bottom, 0.04, 0.05), dice.paint())]


def bench(dice: Dice) -> list[Item]:
    width, depth, top = dice.uniform((0.8, 0.3, 0.38), (2, 0.5, 0.52))
    below = dice.pick([legs(width - 0.1, depth, top, 0.05), sides(width - 0.1, depth, top, 0.05)])
    return [Item("bench", [slab(width, depth, top - dice(0.04, 0.14), top, rounding=0.02), *below], dice.paint("wood"))]


def _bed(dice: Dice) -> Item:
    width, length, top = dice.uniform((0.9, 1.85, 0.35), (dice.pick([1.1, 2.05]), 2.2, 0.8))
    bunk = width < 1.1 and dice.chance(0.15)
    if width < 1.1 and not bunk and dice.chance(0.3):  # It is raised, to store things under it.
        top = dice(0.8, 1.15)
    frame, bottom = dice.paint("wood"), dice.pick([0 if top < 0.8 else 0.5, top - dice(0.2, 0.35)])
    soft = {"rounding": dice(0.03, 0.15), "lumps": dice(0.003, 0.035), "pattern": dice(0, 0.3)}
    boxes = [
        slab(width, length, bottom, top, taper=dice(-0.08, 0), **soft),
        *legs(width, length, top - 0.1, paint=frame),
    ]
    if bunk:
        boxes += [slab(width, length, 1.35, 1.6, **soft), *legs(width, length, 1.8, paint=frame)]
    for y, probability, most in ((0, 0.75, 0.8), (length, 0.3, 0.3)):
        if dice.chance(probability):
            boxes.append(
                slab(
                    width + dice.skewed(0.04, 0.4) * (y == 0),
                    0.06,
                    dice(0, 0.3),
                    top + dice(0.05, most),
                    y=y,
                    paint=frame,
                )
            )
    for _ in dice.up_to(2):
        blanket = slab(width * dice(0.5, 1.03), dice(0.4, 1.3), top - 0.15, top + dice(0.02, 0.15), y=dice(0.5, 0.8))
        blanket = blanket._replace(rounding=0.06, lumps=dice(0.01, 0.06), paint=dice.paint(), pattern=dice(0, 0.3))
        boxes.append(blanket._replace(turn=dice(-0.2, 0.2)))
    return Item("bed", boxes, dice.paint("white", "white", "bright", "grey"))


def bed(dice: Dice) -> list[Item]:
    one = _bed(dice)
    width, top = 2 * one.boxes[0].right, one.boxes[0].top
    group = [one, *things_on(dice, width, 1, top, dice.pick([0, 5]), 0.8)]
    pillow = slab(dice(0.45, 0.75), 0.42, top, top + dice(0.1, 0.22), rounding=0.08, lumps=0.015, lean=-dice(0, 1.1))
    for x in (-width / 4, width / 4) if width > 1.3 else (0,):
        for row in range(dice.pick([0, 1, 1, 1, 2])):
            group.append(Item("pillow", [pillow], dice.paint("white")).at(x, 0.08 + 0.22 * row, dice.normal(0, 0.15)))
    if dice.chance(0.7 if width < 1.1 else 0.1):  # It has its long side to the wall.
        return moved(group, 0, width / 2, np.pi / 2)
    twin = moved(group, width + 0.75, 0) if width < 1.6 and dice.chance(0.35) else []
    for side in (-1, 1):
        if dice.chance(0.5):
            height = dice(0.5, 0.72)
            stand = Item("nightstand", [slab(0.5, 0.42, dice(0, 0.2), height)], dice.paint("wood"))
            above = lamp(dice, height) if dice.chance(0.5) else [oddment(dice, height, 0.25).at(0, 0.2)]
            group += moved([stand, *above], side * (width / 2 + 0.33), 0)
    return group + twin
