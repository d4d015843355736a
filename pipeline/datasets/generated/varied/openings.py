"""What is set into a wall or hung on it: doors, windows, curtains and pictures."""

import numpy as np

from ..items import Box, Item, sides, slab
from .clutter import coat
from .dice import Dice


def door(dice: Dice) -> list[Item]:
    """Closed, open, or only a frame. As in ScanNet, a frame counts as a door."""
    width, top, trim = dice(0.68, 1.02), dice(1.95, 2.15), dice(0.04, 0.1)
    paint, state = (
        dice.paint("wood", "wood", "white", "white", "grey"),
        dice.pick(["closed"] * 3 + ["open", "open", "none"]),
    )
    if state != "open" and dice.chance(0.2):
        width *= dice(1.4, 2.1)
    frame_paint, proud = paint if dice.chance(0.6) else dice.paint("white", "dark"), dice(0.005, 0.035)
    frame = [
        *sides(width + 2 * trim, proud, top + trim, trim, paint=frame_paint),
        slab(width, proud, top, top + trim, paint=frame_paint),
    ]
    if state == "closed":
        recess = dice.pick([0.005, dice(0.01, 0.14)])
        leaf = [
            slab(width, 0.3, 0.03, top, y=-0.2, hollow=True),
            slab(width, 0.2, 0, top, y=-0.2 - recess, pattern=0.04),
        ]
        handle = slab(0.1, 0.06, 0.96, 1.02, dice.pick([-1, 1]) * (width / 2 - 0.1), -recess, paint=dice.paint("grey"))
        if dice.chance(0.15):  # a pane of glass
            pane = width * dice(0.2, 0.7)
            leaf.append(slab(pane, 0.4, dice(0.3, 1.3), top - 0.2, dice(-0.3, 0.3) * (width - pane), -0.4, hollow=True))
        coats = [coat(dice, top - 0.1).at(width * dice(-0.2, 0.2), -recess) for _ in dice.up_to(dice.pick([0, 0, 1]))]
        return [Item("door", [*leaf, *frame, handle], paint), *coats]
    doorway = Item("door", [slab(width, 0.45, 0.03, top, y=-0.35, hollow=True, paint=frame_paint), *frame], paint)
    if state == "none":
        return [doorway]
    leaf = [Box(0, width, 0, 0.04, 0.02, top), Box(width - 0.14, width - 0.05, -0.05, 0.09, 0.96, 1.02)]
    return [doorway, Item("door", leaf, paint).at(-width / 2, 0.05, dice.pick([dice(0.9, 1.9), dice(1.4, 2.9)]))]


def window(dice: Dice) -> list[Item]:
    """Its glass is seldom scanned. It may have blinds, and curtains beside or over it."""
    width, top = dice(0.6, dice.pick([1.3, 3])), dice(1.8, 2.45)
    bottom = dice.pick([dice(0.05, 0.6), dice(0.6, 1.15), dice(0.6, 1.15), dice(1.1, top - 0.5)])
    recess = dice(0.02, dice.pick([0.15, 0.35]))
    boxes = [slab(width, 0.8, bottom, top, y=-0.75, hollow=True)]
    boxes += [slab(width + 0.1, recess + dice(0.01, 0.08), z, z + 0.04, y=-recess) for z in (bottom - 0.04, top)]
    boxes += [
        slab(0.05, 0.05, bottom, top, x, -recess - 0.05)
        for x in np.linspace(-width / 2, width / 2, dice.integers(2, 5))
    ]
    if dice.chance(0.5):
        boxes.append(slab(width, 0.05, (middle := dice(bottom + 0.2, top - 0.2)), middle + 0.05, y=-recess - 0.05))
    if dice.chance(0.65):  # a blind, or glass that was scanned in ragged pieces
        hem, paint = dice.pick([bottom, dice(bottom, top - 0.2)]), dice.paint("white", "white", "dark", "grey")
        blind = slab(width, 0.04, hem, top, y=-recess - 0.03, paint=paint)
        boxes.append(blind._replace(lumps=dice(0.003, dice.pick([0.02, 0.07])), pattern=dice(0, 0.4)))
    group = [Item("window", boxes, dice.paint("white", "white", "wood", "dark"))]
    if dice.chance(0.3):
        cloth = _curtain(dice, dice(0.3, width / 2 + 0.1), dice.pick([dice(0.02, 0.2), max(bottom - 0.15, 0.02)]), top)
        group += [cloth.at(side * width / 2, 0) for side in dice.pick([(-1, 1), (-1, 1), (1,)])]
    return group


def _curtain(dice: Dice, width: float, hem: float, top: float) -> Item:
    finish = {"folds": dice(0.012, 0.06), "pattern": dice(0, 0.25), "lumps": dice(0.002, 0.015)}
    return Item("curtain", [slab(width, 0.03, hem, top + 0.15, y=dice(0.06, 0.2), **finish)], dice.paint())


def drawn_curtain(dice: Dice) -> list[Item]:
    """It hides its window, and may fill a wall."""
    width, hem = dice(0.9, dice.pick([2.2, 4.5])), dice.pick([dice(0.02, 0.2), dice(0.6, 1.1)])
    return [_curtain(dice, width, hem, dice(1.9, 2.4))]


def picture(dice: Dice) -> list[Item]:
    width, height, middle, depth = dice.uniform((0.25, 0.25, 1.25, 0.002), (1.2, 1.05, 1.85, 0.045))
    border = dice(0, 0.2) * min(width, height)
    frame = slab(width, depth, middle - height / 2, middle + height / 2)
    image = slab(width - 2 * border, depth + 0.002, frame.bottom + border, frame.top - border)
    image = image._replace(paint=dice.paint(), pattern=dice(0.1, 0.5))
    shapes = []
    for _ in dice.up_to(3):
        across, up = dice.uniform(0.2, 0.7, 2) * (image.right - image.left, image.top - image.bottom)
        x, z = dice(image.left, image.right - across) + across / 2, dice(image.bottom, image.top - up)
        shapes.append(slab(across, depth + 0.006, z, z + up, x, paint=dice.paint(), pattern=0.2))
    return [Item("picture", [frame, image, *shapes], dice.paint("dark", "wood", "white"))]


def board(dice: Dice) -> list[Item]:
    """A whiteboard, a mirror or a television, which is no picture."""
    width, bottom = dice(0.8, 2.6), dice(0.8, 1.2)
    panel = slab(width, dice.pick([0.02, 0.02, 0.1]), bottom, bottom + dice(0.6, 1.2), pattern=dice(0, 0.06))
    return [Item("whiteboard", [panel], dice.paint("white", "white", "dark"))]
