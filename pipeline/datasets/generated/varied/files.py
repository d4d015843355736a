"""Varied rooms, scanned as badly as people do, as PLY files. A room depends on its name and the seed."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from superseg.pipeline.settings import VariedSettings

from ..placement import Room
from ..rooms import write_with_labels
from ..scanner import Capture, scan
from .dice import Dice
from .flaws import as_cloud, doubled, lit, patchy, warped
from .homes import furnish

MIN_AREA = 10  # square metres. With less, the cameras stood inside something.
GLIMPSE = 0.05  # square metres. Nobody would label an object of which less is seen.


def write_varied_clouds(root: Path, names: list[str], seed: int, spacing: float) -> None:
    for name in names:
        write_varied_room(root / f"{name}.ply", seed, spacing, cloud=True)


def write_varied_room(path: Path, seed: int, spacing: float = VariedSettings().spacing, cloud: bool = False) -> None:
    dice = Dice(np.random.PCG64([seed, *path.stem.encode()]))
    while True:
        room = furnish(dice)
        mesh, box = scan(room, spacing, dice, _capture(room, dice))
        if len(mesh.xyz) * spacing**2 >= MIN_AREA:
            break
    pleated = np.array([bool(own.folds) for item in room.items for own in item.boxes])[box]
    owner = room.owners()[box]
    mesh, rows = patchy(lit(warped(mesh, dice), pleated, dice), owner, dice)
    owner = owner[rows]
    for number in np.flatnonzero(np.bincount(owner) * spacing**2 < GLIMPSE):
        room.items[number] = replace(room.items[number], category=None)
    mesh, rows = doubled(mesh, dice)
    owner = owner[rows]
    if cloud:
        mesh, rows = as_cloud(mesh, spacing, dice)
        owner = owner[rows]
    write_with_labels(path, mesh, room, owner)


def _capture(room: Room, dice: Dice) -> Capture:
    has_ceiling = any(item.category == "ceiling" for item in room.items)
    return Capture(
        cameras=int(dice(10, 30) + room.size.prod() * dice(0.2, 0.9)),
        half_view=dice(0.6, 1.3),
        highest=dice(0.4, 1) if has_ceiling else dice(0, 0.6),
        reach=dice(2.3, 4.2),
        margin=0.5,
        swelling=dice(0.002, 0.018),
        roughness=dice(0.0005, 0.004),
        holes=dice.skewed(0, 0.05),
        drift=dice(0.004, 0.025),
        exposure=dice(0.01, 0.12),
        shadows=dice(0.1, 1.1),
        grain=dice(1, 4),
        blur=dice.pick([0, 1, 1, 2, 3]),
    )
