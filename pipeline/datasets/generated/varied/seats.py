"""Chairs, sofas and beds."""

from ..items import Box, Item, legs, moved, sides, slab
from .clutter import lamp, oddment, things_on
from .dice import Dice


def chair(dice: Dice) -> Item:
    return dice.pick([side_chair, side_chair, office_chair, office_chair, armchair])(dice)


def _seat_and_back(dice: Dice, width: float, seat: float, top: float) -> list[Box]:
    bottom = seat + dice.pick([-0.05, dice(0.05, 0.2)])
    return [
        slab(width, width, seat - dice(0.03, 0.11), seat, rounding=dice(0, 0.05), cylinder=dice.chance(0.15)),
        slab(width * dice(0.8, 1), dice(0.03, 0.09), bottom, top, y=-0.03, lean=dice(0, 0.25), rounding=dice(0, 0.04)),
    ]


def _arms(dice: Dice, width: float, seat: float) -> list[Box]:
    top, paint = seat + dice(0.16, 0.24), dice.paint("dark", "wood")
    posts = [slab(0.03, 0.04, seat - 0.05, top, x, 0.65 * width, paint=paint) for x in (-width / 2, width / 2)]
    return [*sides(width + 0.08, width * dice(0.7, 0.95), top, 0.05, top - 0.04, paint=paint), *posts]


def side_chair(dice: Dice) -> Item:
    width, seat, top = dice.uniform((0.38, 0.4, 0.74), (0.56, 0.5, 1.05))
    frame = dice.paint("wood", "dark", "grey")
    boxes = _seat_and_back(dice, width, seat, top) + sides(width, 0.03, top - 0.1, 0.03, seat, paint=frame)
    if dice.chance(0.7):  # Thin legs often go unseen.
        boxes += legs(width, width, seat, dice(0.02, 0.05), paint=frame)
    if dice.chance(0.35):
        boxes += _arms(dice, width, seat)
    return Item("chair", boxes, frame if dice.chance(0.4) else dice.paint())


def office_chair(dice: Dice) -> Item:
    width, seat, top = dice.uniform((0.44, 0.43, 0.82), (0.58, 0.56, 1.25))
    dark, middle = dice.paint("dark"), width / 2
    boxes = [*_seat_and_back(dice, width, seat, top), slab(0.08, 0.04, seat - 0.08, seat + 0.25, y=-0.04, paint=dark)]
    if dice.chance(0.7):
        boxes += [slab(0.06, 0.06, 0.06, seat, y=middle - 0.03, paint=dark)]
        boxes += [slab(x, y, 0.04, 0.1, y=middle - y / 2, paint=dark) for x, y in ((0.6, 0.04), (0.04, 0.6))]
    if dice.chance(0.65):
        boxes += _arms(dice, width, seat)
    return Item("chair", boxes, dice.paint("dark", "dark", "bright"))


def armchair(dice: Dice) -> Item:
    return Item("chair", _upholstered(dice, dice(0.6, 1.05), dice(0.6, 0.95)), dice.paint())


def _upholstered(dice: Dice, width: float, depth: float, corner: float = 0) -> list[Box]:
    """With a `corner`, it goes on for so far along one side."""
    seat, top, bottom = dice(0.36, 0.5), dice(0.66, 1.02), dice.pick([0, dice(0.05, 0.28)])
    soft = {"rounding": dice(0.02, 0.11), "lumps": dice(0, 0.018), "pattern": dice(0, 0.15)}
    boxes = [
        slab(width, depth, bottom, seat, **soft),
        slab(width, depth * dice(0.15, 0.38), bottom, top, lean=dice(0, 0.22), **soft),
        *legs(width - 0.05, depth, bottom + 0.05, 0.04),
    ]
    arm = min(top, seat + dice(0.1, 0.3))
    if dice.chance(0.15):
        boxes += sides(width + 0.1, depth, arm, 0.06, arm - 0.05, paint=dice.paint("wood"))
    elif dice.chance(0.88):
        boxes += sides(width, depth * dice(0.8, 1), arm, min(dice(0.07, 0.28), width / 5), bottom, **soft)
    if corner:
        side = dice.pick([-1, 1])
        boxes.append(slab(0.85, corner, bottom, seat, side * (width - 0.85) / 2, **soft))
        if dice.chance(0.7):
            boxes.append(slab(0.26, corner, bottom, top, side * (width - 0.26) / 2, **soft))
    return boxes


def chairs_in_a_row(dice: Dice) -> list[Item]:
    one = chair(dice)
    step = 2 * max(box.right for box in one.boxes) + dice(0.02, 0.3)
    return [one.at(n * step, dice(0.08, 0.2), dice.normal(0, 0.12)) for n in range(dice.pick([1, 1, 2, 2, 3, 4]))]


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


def bed(dice: Dice) -> list[Item]:
    width, length, top = dice.uniform((0.9, 1.85, 0.38), (1.95, 2.2, 0.85))
    frame, bottom = dice.paint("wood"), dice.pick([0, top - dice(0.2, 0.35)])
    boxes = [slab(width, length, bottom, top, rounding=dice(0.03, 0.13), lumps=dice(0.003, 0.03), pattern=dice(0, 0.3))]
    boxes += legs(width, length, top - 0.1, paint=frame)
    for y, probability, most in ((0, 0.75, 0.75), (length, 0.3, 0.3)):
        if dice.chance(probability):
            boxes.append(slab(width + 0.04, 0.05, dice(0, 0.3), top + dice(0.05, most), y=y, paint=frame))
    if dice.chance(0.5):
        blanket = slab(width * dice(0.6, 1.03), dice(0.5, 1.3), top - 0.15, top + dice(0.02, 0.12), y=0.7)
        boxes.append(blanket._replace(rounding=0.06, lumps=dice(0.02, 0.06), paint=dice.paint(), pattern=dice(0, 0.3)))
    group = [Item("bed", boxes, dice.paint("white", "bright", "grey")), *things_on(dice, width, 1, top, 2, 0.8)]
    pillow = slab(dice(0.45, 0.7), 0.4, top, top + dice(0.1, 0.2), rounding=0.08, lumps=0.015, lean=-dice(0, 0.8))
    for x in (-width / 4, width / 4) if width > 1.3 else (0,):
        if dice.chance(0.85):
            group.append(Item("pillow", [pillow], dice.paint("white")).at(x, 0.1, dice.normal(0, 0.15)))
    for side in (-1, 1):
        if dice.chance(0.45):
            height = dice(0.5, 0.72)
            stand = Item("nightstand", [slab(0.48, 0.42, dice(0, 0.2), height)], frame)
            above = lamp(dice, height) if dice.chance(0.5) else [oddment(dice, height, 0.25).at(0, 0.2)]
            group += moved([stand, *above], side * (width / 2 + 0.3), 0)
    if dice.chance(0.3):  # It has its long side to the wall.
        return moved(group[:1] + [item for item in group[1:] if abs(item.origin[0]) < width / 2], 0, width / 2, 1.5708)
    return group
