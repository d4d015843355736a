"""What is set into a wall or hung on it: doors, windows, curtains and pictures."""

from itertools import product

import numpy as np

from ..items import Box, Item, sides, slab
from .clutter import coat
from .dice import Dice


def door(dice: Dice) -> list[Item]:
    """Closed, open, or only a frame. As in ScanNet, a frame counts as a door."""
    width, top, trim = dice(0.62, 1.05), dice(1.95, dice.pick([2.1, 2.1, 2.45])), dice(0.03, 0.12)
    paint, state = (
        dice.paint("wood", "wood", "white", "white", "grey"),
        dice.pick(["closed"] * 4 + ["open"] * 3 + ["none"]),
    )
    if state != "open" and dice.chance(0.2):
        width *= dice(1.4, 2.3)
    frame_paint, proud = paint if dice.chance(0.55) else dice.paint("white", "dark"), dice(0, 0.04)
    frame = [*sides(width + 2 * trim, proud, top + trim, trim), slab(width, proud, top, top + trim)]
    frame = [box._replace(paint=frame_paint, back=-0.04) for box in frame]
    if state == "closed":
        recess = dice.pick([0.005, dice(0.01, 0.08), dice(0.05, 0.2)])
        leaf = [slab(width, 0.35, 0.03, top, y=-0.25, hollow=True), *_leaf(dice, width, top, -recess)]
        coats = [coat(dice, top - 0.1).at(width * dice(-0.2, 0.2), -recess) for _ in dice.up_to(dice.pick([0, 0, 1]))]
        return [Item("door", [*leaf, *frame], paint), *coats]
    doorway = Item("door", [slab(width, 0.45, 0.03, top, y=-0.35, hollow=True, paint=frame_paint), *frame], paint)
    if state == "none":
        return [doorway]
    leaf = [
        box._replace(left=box.left + width / 2, right=box.right + width / 2) for box in _leaf(dice, width, top, 0.04)
    ]
    angle = dice.pick([dice(0.3, 1.9), dice(1.3, 1.8), dice(1.4, 3), -dice(0.4, 1.6)])
    return [doorway, Item("door", leaf, paint).at(-width / 2, 0.05, angle)]


def _leaf(dice: Dice, width: float, top: float, front: float) -> list[Box]:
    boxes = [slab(width, 0.05, 0, top, y=front - 0.05, pattern=dice(0, 0.12))]
    if width > 1.2 and dice.chance(0.5):  # One half slides before the other.
        boxes.append(slab(width / 2, 0.05, 0, top, width / 4, front - 0.01))
    if dice.chance(0.3):  # panels
        for x, (bottom, height) in product((-width / 4.5, width / 4.5), ((0.2, 0.6), (1, 0.85))):
            boxes.append(slab(width / 3.5, 0.05, bottom, bottom + height, x, front - 0.04, pattern=0.12))
    elif dice.chance(0.25):  # a pane of glass
        pane = width * dice(0.15, 0.7)
        boxes.append(
            slab(pane, 0.2, dice(0.3, 1.3), top - 0.2, dice(-0.3, 0.3) * (width - pane), front - 0.15, hollow=True)
        )
    if dice.chance(0.25):  # a notice, or a plate to kick
        across, bottom = dice.pick([(dice(0.2, 0.4), dice(1.2, 1.5)), (width - 0.05, 0)])
        boxes.append(slab(across, 0.05, bottom, bottom + 0.28, y=front - 0.047, paint=dice.paint("white", "grey")))
    handle = slab(0.1, 0.15, 0.96, 1.02, dice.pick([-1, 1]) * (width / 2 - 0.1), front - 0.1, paint=dice.paint("grey"))
    return [*boxes, handle]


def window(dice: Dice) -> list[Item]:
    """Its glass is seldom scanned. It may have blinds, and curtains beside or over it."""
    width, top = dice(0.55, dice.pick([1.3, 2, 4])), dice(1.8, 2.6)
    bottom = dice.pick([dice(0.05, 0.6), dice(0.6, 1.15), dice(0.6, 1.15), dice(1.1, top - 0.5)])
    recess, bar = dice(0.01, dice.pick([0.15, 0.35])), dice(0.04, 0.12)
    boxes = [slab(width, 0.8, bottom, top, y=-0.75, hollow=True)]
    boxes += [slab(width + 0.1, recess + dice.skewed(0.01, 0.2), z, z + 0.04, y=-recess) for z in (bottom - 0.04, top)]
    panes = dice.integers(1, 2 + int(width / 0.6))
    boxes += [slab(bar, 0.05, bottom, top, x, -recess - 0.05) for x in np.linspace(-width / 2, width / 2, panes + 1)]
    if dice.chance(0.35):
        boxes += sides(width + 0.18, 0.025, top + 0.08, 0.09, bottom - 0.08)
    if dice.chance(0.5):
        boxes.append(slab(width, 0.05, (middle := dice(bottom + 0.2, top - 0.2)), middle + bar, y=-recess - 0.05))
    if dice.chance(0.65):  # a blind, or glass that was scanned in ragged pieces
        hem, paint = dice.pick([bottom, bottom, dice(bottom, top - 0.2)]), dice.paint("white", "white", "dark", "grey")
        blind = slab(width, 0.04, hem, top, y=-recess * dice.pick([1, 1, 0.2]) - 0.03, paint=paint)
        boxes.append(blind._replace(lumps=dice(0.002, dice.pick([0.01, 0.02, 0.07])), pattern=dice(0, 0.4)))
    group = [Item("window", boxes, dice.paint("white", "white", "wood", "dark"))]
    if dice.chance(0.3):
        cloth = _curtain(dice, dice(0.3, width / 2 + 0.1), dice.pick([dice(0.02, 0.2), max(bottom - 0.15, 0.02)]), top)
        group += [cloth.at(side * width / 2, 0) for side in dice.pick([(-1, 1), (-1, 1), (1,)])]
    return group


def _curtain(dice: Dice, width: float, hem: float, top: float) -> Item:
    folds = dice(0.006, dice.pick([0.025, 0.06]))
    finish = {"folds": folds, "pattern": dice(0, 0.3), "lumps": dice(0.002, 0.015), "lean": dice(-0.02, 0.04)}
    boxes = [slab(width, dice.skewed(0.03, 0.15), hem, top + 0.15, y=folds + dice.skewed(0, 0.2), **finish)]
    if width > 1.5 and dice.chance(0.3):  # Heavier ones hang before its ends.
        boxes += sides(width, boxes[0].front + 0.08, top + 0.15, dice(0.3, 0.7), hem, folds=0.04, paint=dice.paint())
    return Item("curtain", boxes, dice.paint("white", "bright", "dark", "wood"))


def drawn_curtain(dice: Dice) -> list[Item]:
    """It hides its window, and may fill a wall."""
    width, hem = dice(0.9, dice.pick([2.2, 4.5])), dice.pick([dice(0.02, 0.2), dice(0.02, 0.2), dice(0.6, 1.1)])
    return [_curtain(dice, width, hem, dice(1.9, 2.5))]


def picture(dice: Dice) -> list[Item]:
    width, height, middle, depth = dice.uniform((0.22, 0.22, 1.15, 0.002), (1.3, 1.1, 1.9, 0.05))
    border = dice(0, 0.2) * min(width, height)
    frame = slab(width, depth, middle - height / 2, middle + height / 2)
    image = slab(width - 2 * border, depth + 0.002, frame.bottom + border, frame.top - border)
    image = image._replace(paint=dice.paint(), pattern=dice(0.1, 0.5))
    shapes = []
    for _ in dice.up_to(3):
        across, up = dice.uniform(0.2, 0.7, 2) * (image.right - image.left, image.top - image.bottom)
        x, z = dice(image.left, image.right - across) + across / 2, dice(image.bottom, image.top - up)
        shapes.append(slab(across, depth + 0.006, z, z + up, x, paint=dice.paint(), pattern=0.2))
    one = Item("picture", [frame, image, *shapes], dice.paint("dark", "wood", "white"))
    return [one.at(place * (width + 0.15), 0) for place in range(dice.pick([1, 1, 1, 2, 3]) if width < 0.7 else 1)]


def board(dice: Dice) -> list[Item]:
    """A whiteboard, a mirror or a television, which is no picture."""
    width, bottom = dice(0.8, 2.6), dice(0.8, 1.2)
    panel = slab(width, dice.pick([0.02, 0.02, 0.1]), bottom, bottom + dice(0.6, 1.2), pattern=dice(0, 0.06))
    tray = slab(width, 0.08, bottom - 0.03, bottom, paint=dice.paint("grey"))
    return [Item("whiteboard", [panel, tray] if dice.chance(0.4) else [panel], dice.paint("white", "white", "dark"))]
