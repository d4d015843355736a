"""Furnishes a room of some purpose."""

from collections.abc import Callable
from typing import NamedTuple

from .. import furniture as plain
from ..items import Item, centred
from ..placement import Room
from .clutter import (
    bag,
    clothes_rail,
    copier,
    debris,
    hanging,
    lamp,
    pile,
    pipe,
    plant,
    rack,
    stool,
    tangle,
    wall_shelves,
)
from .dice import Dice
from .fittings import bath, island, kitchen, refrigerator, stalls, toilet, washing_machines, washstand, water_cooler
from .openings import board, door, drawn_curtain, picture, window
from .seats import bed, bench, chairs_in_a_row, ottoman, sofa
from .shell import finish_shell
from .storage import bins, bookshelf, cabinet, file_cabinets, piano, radiator, stacks, tv_stand, wall_cabinet
from .tables import coffee_table, desk, dining_set, lounge, rows_of_chairs, rows_of_tables, side_table

Maker = Callable[[Dice], list[Item]]


class Purpose(NamedTuple):
    share: int  # in a hundred rooms
    sides: tuple[float, float]  # the shortest and the longest, in metres
    first: list[Maker]  # placed while there is room
    usual: list[Maker]  # drawn from until it is full
    curtains: float = 0.08  # the chance of a drawn one


ANYWHERE: list[Maker] = [
    cabinet,
    cabinet,
    bins,
    bins,
    pile,
    bag,
    tangle,
    side_table,
    chairs_in_a_row,
    radiator,
    plain.cabinet,
]
AT_HOME: list[Maker] = [*ANYWHERE, bag, bookshelf, lamp, ottoman, plant, tv_stand, rack]
AT_WORK: list[Maker] = [*ANYWHERE, bins, desk, file_cabinets, bookshelf, chairs_in_a_row]
PURPOSES = {
    "bedroom": Purpose(12, (2.6, 5), [bed, desk], [*AT_HOME, bed, desk, refrigerator, clothes_rail], 0.35),
    "hotel room": Purpose(6, (3.5, 6), [bed, desk, cabinet], [*AT_HOME, lounge, sofa, bench, refrigerator], 0.8),
    "living room": Purpose(
        11, (3, 6.5), [lounge, sofa], [*AT_HOME, lounge, sofa, coffee_table, dining_set, piano], 0.4
    ),
    "lobby": Purpose(6, (3.5, 7), [lounge, lounge], [lounge, sofa, chairs_in_a_row, dining_set, bench, bins, plant]),
    "office": Purpose(12, (2.5, 6), [desk, desk], [*AT_WORK, desk, desk, desk, bookshelf, dining_set, sofa]),
    "meeting room": Purpose(8, (2.5, 7), [dining_set], [dining_set, chairs_in_a_row, chairs_in_a_row, bins, cabinet]),
    "classroom": Purpose(4, (4.5, 7.5), [rows_of_tables], [*AT_WORK, rows_of_chairs, dining_set, dining_set]),
    "library": Purpose(3, (3.5, 7), [stacks], [bookshelf, bookshelf, dining_set, desk, chairs_in_a_row, bins]),
    "utility room": Purpose(3, (2, 4.5), [], [*AT_WORK, copier, kitchen, rack, washing_machines, water_cooler]),
    "kitchen": Purpose(
        12, (2.2, 5), [kitchen, refrigerator, kitchen], [*ANYWHERE, kitchen, island, refrigerator, dining_set, stool]
    ),
    "bathroom": Purpose(14, (1.7, 3.2), [bath, toilet, washstand], [bins, bins, bag, cabinet, toilet], 0),
    "washroom": Purpose(3, (2.6, 4.5), [stalls, washstand], [washstand, bins], 0),
    "flat": Purpose(6, (5, 7.5), [kitchen, bed, lounge, toilet, washstand], [*AT_HOME, desk, island, dining_set], 0.5),
}
IN_THE_OPEN: dict[Maker, float] = {
    dining_set: 1, coffee_table: 1, island: 1, rows_of_tables: 1, rows_of_chairs: 1, stacks: 1, stool: 0.7,
    ottoman: 0.6, pile: 0.3, bag: 0.3, chairs_in_a_row: 0.4, tangle: 0.3, lounge: 0.4, sofa: 0.3, side_table: 0.2,
    desk: 0.2, bench: 0.3, bookshelf: 0.1, bins: 0.1,
}  # fmt: skip
ATTEMPTS = 6  # at a size that fits
FLUSH = 0.001  # the gap of what is fixed to a wall


def furnish(dice: Dice) -> Room:
    purpose = list(PURPOSES.values())[dice.choice(len(PURPOSES), p=[own.share / 100 for own in PURPOSES.values()])]
    room = Room(dice, dice(2.3, 3.1), dice.uniform(*purpose.sides, 2), crowded=True)
    finish_shell(room, dice)

    def place(make: Maker) -> bool:
        if dice.chance(IN_THE_OPEN.get(make, 0)):
            return room.add_in_the_open(centred(make(dice)), square=dice.chance(0.75))
        gap = FLUSH if make in (kitchen, washstand, bath, stalls) else dice.skewed(0.005, 0.3)
        return room.add_against_wall(make(dice), gap)

    area = float(room.size.prod())
    for make in purpose.first:
        any(place(make) for _ in range(2 * ATTEMPTS))
    for _ in range(1 + dice.integers(1 + int(area / 9))):
        any(room.add_against_wall(door(dice), FLUSH) for _ in range(ATTEMPTS))
    if dice.chance(purpose.curtains):
        any(room.add_against_wall(drawn_curtain(dice), FLUSH, backdrop=True) for _ in range(ATTEMPTS))
    for _ in dice.up_to(sum(area > least for least in (4, 12, 24))):
        any(room.add_against_wall(window(dice), FLUSH, backdrop=True) for _ in range(2))
    for _ in range(int(area * dice(0.3, 1.2)) + 1):
        place(dice.pick(purpose.usual))
    on_walls = {picture: dice.pick([1, 3, 5]), board: 1, wall_cabinet: dice.pick([0, 1])}
    for make, most in (on_walls | {wall_shelves: 1, hanging: 6, pipe: 2, debris: 2}).items():
        for _ in dice.up_to(most):
            room.add_against_wall(make(dice), FLUSH)
    return room
