"""Furnishes a room of some purpose, and scans it as badly as people do."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from superseg.pipeline.io.colours import GREY
from superseg.pipeline.io.mesh import NO_FACES, Mesh

from .. import furniture as plain
from ..items import Box, Item, slab
from ..placement import Room
from ..scanner import Capture, mean_around, scan
from .clutter import hanging, lamp, pile, plant, stool, tangle, wall_shelves
from .dice import Dice
from .fittings import bath, island, kitchen, refrigerator, toilet, washstand
from .openings import board, door, drawn_curtain, picture, window
from .seats import bed, chairs_in_a_row, ottoman, sofa
from .storage import bins, bookshelf, cabinet, radiator, wall_cabinet
from .tables import coffee_table, desk, dining_set, lounge, side_table

Maker = Callable[[Dice], list[Item]]


class Purpose(NamedTuple):
    share: float
    sides: tuple[float, float]  # the shortest and the longest, in metres
    first: list[Maker]  # placed while there is room
    usual: list[Maker]  # drawn from until it is full


ANYWHERE: list[Maker] = [
    cabinet,
    cabinet,
    bins,
    bins,
    pile,
    pile,
    tangle,
    side_table,
    chairs_in_a_row,
    radiator,
    plain.cabinet,
]
PURPOSES = {
    "bedroom": Purpose(0.17, (2.8, 5.5), [bed], [*ANYWHERE, bed, desk, desk, bookshelf, lamp, ottoman, refrigerator]),
    "living room": Purpose(
        0.17, (3.2, 7), [lounge, sofa], [*ANYWHERE, lounge, sofa, sofa, coffee_table, bookshelf, lamp, plant]
    ),
    "office": Purpose(0.14, (2.8, 6.5), [desk, desk], [*ANYWHERE, desk, desk, desk, bookshelf, bookshelf, dining_set]),
    "meeting room": Purpose(0.11, (3.5, 7.5), [dining_set], [*ANYWHERE, dining_set, dining_set, chairs_in_a_row, sofa]),
    "kitchen": Purpose(
        0.15, (2.4, 5.5), [kitchen, kitchen], [*ANYWHERE, kitchen, island, refrigerator, dining_set, stool]
    ),
    "bathroom": Purpose(0.14, (1.9, 3.4), [bath, toilet, washstand], [bins, bins, pile, cabinet, toilet]),
    "flat": Purpose(
        0.12,
        (5, 8),
        [kitchen, bed, lounge, toilet, washstand],
        [*ANYWHERE, desk, desk, island, dining_set, bookshelf, stool, plant, ottoman],
    ),
}
IN_THE_OPEN: dict[Maker, float] = {
    dining_set: 1,
    coffee_table: 1,
    island: 1,
    stool: 0.7,
    ottoman: 0.6,
    pile: 0.3,
    chairs_in_a_row: 0.4,
    tangle: 0.3,
    lounge: 0.35,
    sofa: 0.25,
    side_table: 0.2,
    desk: 0.15,
    bookshelf: 0.1,
}
ATTEMPTS = 6  # at a size that fits
WARM = np.array([1, 0, -1.3])  # the tint of lamps
FLUSH = 0.001  # the gap of what is fixed to a wall


def furnish(dice: Dice) -> Room:
    purpose = list(PURPOSES.values())[dice.choice(len(PURPOSES), p=[own.share for own in PURPOSES.values()])]
    room = Room(dice, dice(2.3, 3.1), dice.uniform(*purpose.sides, 2), crowded=True)
    _finish_shell(room, dice)

    def place(make: Maker) -> bool:
        if dice.chance(IN_THE_OPEN.get(make, 0)):
            return room.add_in_the_open(make(dice), square=dice.chance(0.75))
        return room.add_against_wall(make(dice), FLUSH if make in (kitchen, washstand, bath) else dice(0.005, 0.12))

    area = room.size.prod()
    for make in purpose.first:
        any(place(make) for _ in range(ATTEMPTS))
    for _ in range(1 + dice.integers(2 + int(area / 12))):
        room.add_against_wall(door(dice), FLUSH)
    for _ in dice.up_to(int(area > 7) + int(area > 12) + int(area > 30)):
        room.add_against_wall(window(dice), FLUSH, hung=True)
    if area > 8 and dice.chance(0.3):
        any(room.add_against_wall(drawn_curtain(dice), FLUSH, hung=True) for _ in range(ATTEMPTS))
    for _ in range(int(area * dice(0.3, 1.1)) + 1):
        place(dice.pick(purpose.usual))
    on_walls = {picture: dice.pick([1, 3, 5]), board: 1, wall_cabinet: dice.pick([0, 1]), wall_shelves: 1, hanging: 6}
    for make, most in on_walls.items():
        for _ in dice.up_to(most):
            room.add_against_wall(make(dice), FLUSH, hung=True)
    return room


def _finish_shell(room: Room, dice: Dice) -> None:
    """Paints the floor and the walls, makes the plan irregular, and may add a ceiling."""
    (width, length), paint = room.size, dice.paint("white")
    floor = [Box(-1, width + 1, -1, length + 1, -0.3, 0, pattern=dice(0, 0.2))]
    if dice.chance(0.3):
        rug = {"paint": dice.paint(), "pattern": dice(0, 0.35)}
        floor.append(slab(dice(0.6, 2.5), dice(0.5, 2), -0.1, 0.008, dice(0.5, width), dice(0, length - 1), **rug))
    room.items[0] = Item("floor", floor, dice.paint("wood", "grey", "white", "dark"))
    for number, wall in enumerate(room.items[1:], 1):
        boxes = [wall.boxes[0]._replace(back=-dice(0.12, 0.3), lumps=dice(0, 0.008), pattern=dice(0, 0.1))]
        if dice.chance(0.5):  # a skirting board, or panels
            top = dice.pick([0.1, 0.1, dice(0.8, 1.3)])
            boxes.append(slab(2 * boxes[0].right, 0.05, 0, top, y=-0.045, paint=dice.paint("white", "wood", "dark")))
        if dice.chance(0.15):  # a beam, or a ledge
            bottom, top = dice.pick([(dice(2.1, 2.5), room.height), (0, dice(0.15, 0.9))])
            boxes.append(slab(2 * boxes[0].right, dice(0.03, 0.4 if bottom else 0.1), bottom, top))
        room.items[number] = replace(wall, boxes=boxes, paint=paint if dice.chance(0.85) else dice.paint())
    if dice.chance(0.35):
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


def scan_badly(room: Room, spacing: float, dice: Dice) -> tuple[Mesh, np.ndarray]:
    """The mesh, and the [N] item that each vertex lies on."""
    has_ceiling = any(item.category == "ceiling" for item in room.items)
    capture = Capture(
        cameras=int(dice(6, 20) + room.size.prod() * dice(0.1, 0.7)),
        half_view=dice(0.6, 1.3),
        highest=dice(0.4, 1) if has_ceiling else dice(-0.05, 0.55),
        reach=dice(2.3, 4.2),
        margin=0.5,
        swelling=dice(0.002, 0.013),
        roughness=dice(0.001, 0.006),
        holes=dice(0, 0.06),
        drift=dice(0.004, 0.025),
        exposure=dice(0.01, 0.12),
        shadows=dice(0.1, 1.1),
        grain=dice(1, 4),
        blur=dice.pick([0, 1, 2]),
    )
    mesh, box = scan(room, spacing, dice, capture)
    rgb = (mesh.rgb / 255) ** dice(0.7, 1.4) * (1 + dice(-0.05, 0.15) * WARM)
    rgb *= 255 * dice(0.27, 0.58) / rgb.mean()  # as a camera sets its exposure
    return mesh._replace(rgb=rgb.clip(0, 255).astype(np.uint8)), room.owners()[box]


def as_cloud(mesh: Mesh, dice: Dice) -> tuple[Mesh, np.ndarray]:
    """Some of the vertices, and their rows. A simplified mesh has most of them where it bends. Some get no colour."""
    bend = np.linalg.norm(mean_around(mesh.xyz, mesh.faces) - mesh.xyz, axis=1)
    weight = 1 + dice(0, 3) * (bend / np.median(bend) - 1).clip(0, 2)
    rows = np.flatnonzero(dice.random(len(bend)) < dice(0.22, 1) * weight / weight.mean())
    rgb = np.full((len(rows), 3), GREY, np.uint8) if dice.chance(0.2) else mesh.rgb[rows]
    return Mesh(mesh.xyz[rows], rgb, NO_FACES), rows
