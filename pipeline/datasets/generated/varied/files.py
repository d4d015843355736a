"""Varied rooms as PLY files. A room depends on its name and the seed."""

from pathlib import Path

import numpy as np

from superseg.pipeline.settings import VariedSettings

from ..rooms import write_with_labels
from .dice import Dice
from .homes import as_cloud, furnish, scan_badly

MIN_AREA = 15  # square metres. With less, the cameras stood inside something.


def write_varied_clouds(root: Path, names: list[str], seed: int, spacing: float) -> None:
    for name in names:
        write_varied_room(root / f"{name}.ply", seed, spacing, cloud=True)


def write_varied_room(path: Path, seed: int, spacing: float = VariedSettings().spacing, cloud: bool = False) -> None:
    dice = Dice(np.random.PCG64([seed, *path.stem.encode()]))
    while True:
        room = furnish(dice)
        mesh, owner = scan_badly(room, spacing, dice)
        if len(mesh.xyz) * spacing**2 >= MIN_AREA:
            break
    if cloud:
        mesh, rows = as_cloud(mesh, dice)
        owner = owner[rows]
    write_with_labels(path, mesh, room, owner)
