"""A room's floor, walls and ceiling."""

from dataclasses import replace

from ..items import Box, Item, slab
from ..placement import Room
from .dice import Dice


def finish_shell(room: Room, dice: Dice) -> None:
    """Paints the floor and the walls, makes the plan irregular, and may add a ceiling."""
    (width, length), paint = room.size, dice.paint("white")
    floor = [Box(-1, width + 1, -1, length + 1, -0.3, 0, pattern=dice(0, 0.2))]
    if dice.chance(0.3):
        rug = {"paint": dice.paint(), "pattern": dice(0, 0.35)}
        floor.append(slab(dice(0.6, 2.5), dice(0.5, 2), -0.1, 0.008, dice(0.5, width), dice(0, length - 1), **rug))
    room.items[0] = Item("floor", floor, dice.paint("wood", "grey", "white", "dark"))
    for number, wall in enumerate(room.items[1:], 1):
        boxes = [
            wall.boxes[0]._replace(back=-dice(0.12, 0.3), lumps=dice.skewed(0, 0.015), pattern=dice.skewed(0, 0.25))
        ]
        if dice.chance(0.5):  # a skirting board, or panels
            top = dice.pick([0.1, 0.1, dice(0.8, 1.3)])
            boxes.append(slab(2 * boxes[0].right, 0.05, 0, top, y=-0.045, paint=dice.paint("white", "wood", "dark")))
        if dice.chance(0.15):  # a beam, or a ledge
            bottom, top = dice.pick([(dice(2.1, 2.5), room.height), (0, dice(0.15, 0.9))])
            boxes.append(slab(2 * boxes[0].right, dice(0.03, 0.4 if bottom else 0.1), bottom, top))
        for _ in dice.up_to(dice.pick([0, 0, 2])):  # a part that stands out a little
            across, x = dice(0.3, 2), boxes[0].right * dice(-1, 1)
            boxes.append(slab(across, 0.05, 0, dice.pick([room.height, dice(1, 2.2)]), x, dice(-0.045, -0.02)))
        room.items[number] = replace(wall, boxes=boxes, paint=paint if dice.chance(0.85) else dice.paint())
    if dice.chance(0.15):
        ceiling = Box(-1, width + 1, -1, length + 1, room.height - 0.05, room.height + 0.3)
        room.items.append(Item("ceiling", [ceiling], dice.paint("white")))
    for _ in dice.up_to(0 if min(width, length) < 2.6 else 3):
        size = dice.uniform(0.1, 0.4, 2) * room.size
        corner = dice.integers(2, size=2) * (room.size - size)
        if dice.chance(0.6):  # It stands along a wall, as a pillar or a partition.
            axis = dice.integers(2)
            size[axis], corner[axis] = dice.pick([0.12, dice(0.2, 0.7)]), room.size[axis] * dice(0.2, 0.75)
            if size[axis] > 0.12:
                size[1 - axis] = dice(0.08, 0.5)
                corner[1 - axis] = dice.integers(2) * (room.size[1 - axis] - size[1 - axis])
        room.add_block(corner, size, paint)
