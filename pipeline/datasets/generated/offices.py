"""Generated offices, written as raw S3DIS files."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ..s3dis import room_folder
from .furniture import bookshelf, clutter, desk, dining_set, sofa
from .items import Box, Item, slab
from .placement import Room
from .scanner import scan

HEIGHT = 2.4
CATEGORIES = {
    "desk": "table",
    "couch": "sofa",
    "bookshelf": "bookcase",
    "monitor": "clutter",
    "box": "clutter",
    None: "clutter",
}


def _door(random: np.random.Generator) -> list[Item]:
    return [Item("door", [slab(random.uniform(0.8, 1.0), 0.06, 0, random.uniform(1.95, 2.1))])]


def _window(random: np.random.Generator) -> list[Item]:
    width, sill, top = random.uniform((0.8, 0.8, 2.0), (1.4, 1.0, 2.2))
    return [Item("window", [slab(width, 0.04, sill, top), slab(width, 0.22, sill - 0.08, sill)])]


def _board(random: np.random.Generator) -> list[Item]:
    width, bottom = random.uniform((1.1, 1.0), (1.7, 1.15))
    return [Item("board", [slab(width, 0.06, bottom, bottom + 0.75)])]


def _column(random: np.random.Generator) -> list[Item]:
    width, depth = random.uniform(0.3, 0.45, 2)
    return [Item("column", [slab(width, depth, 0, HEIGHT + 0.1)])]


def furnish_office(random: np.random.Generator) -> Room:
    room = Room(random, HEIGHT)
    width, length = room.size
    room.items.append(Item("ceiling", [Box(-0.2, width + 0.2, -0.2, length + 0.2, HEIGHT, HEIGHT + 0.3)]))
    if random.random() < 0.4:
        y = random.uniform(0.8, length - 1.1)
        room.items.append(Item("beam", [Box(0, width, y, y + 0.3, HEIGHT - 0.28, HEIGHT + 0.1)]))
    room.add_in_the_open(dining_set(random))
    for make in (_door, _window, _board, _column, sofa, bookshelf, desk, clutter):
        if make is _door or random.random() < 0.6:
            room.add_against_wall(make(random), gap=0.001)
    return room


def write_offices(root: Path, names: list[str], seed: int, spacing: float) -> None:
    for name in names:
        write_office(root, name, seed, spacing)


def write_office(root: Path, name: str, seed: int, spacing: float) -> None:
    """An office depends only on these arguments. As in S3DIS, every point belongs to an object."""
    random = np.random.default_rng([seed, *name.encode()])
    room = furnish_office(random)
    cloud, box = scan(room, spacing, random)
    item = room.owners()[box]
    table = pa.table([*cloud.xyz.round(3).T, *cloud.rgb.T], list("xyzrgb"))
    options, folder = csv.WriteOptions(include_header=False, delimiter=" "), room_folder(root, name)
    (folder / "Annotations").mkdir(parents=True, exist_ok=True)
    csv.write_csv(table, folder / f"{folder.name}.txt", options)
    categories = []
    for number in np.unique(item):
        category = room.items[number].category
        categories.append(CATEGORIES.get(category, category))
        path = folder / "Annotations" / f"{categories[-1]}_{categories.count(categories[-1])}.txt"
        csv.write_csv(table.filter(item == number), path, options)
