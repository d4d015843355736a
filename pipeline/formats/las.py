"""LAS and LAZ."""

import struct
from pathlib import Path

import laspy
import lazrs
import numpy as np

from ..errors import reading
from ..mesh import COLOURS, Mesh, check_count, make_mesh


def read(path: Path) -> Mesh:
    with (
        reading(path, laspy.LaspyException, lazrs.LazrsError, struct.error),
        laspy.open(path, read_evlrs=False) as file,
    ):
        header, xyz, rgb = file.header, [], []
        check_count(header.point_count)
        needed = header.offset_to_point_data + header.point_count * header.point_format.size
        if not header.are_points_compressed and path.stat().st_size < needed:
            raise ValueError(f"too short for its {header.point_count:,} points")
        coloured = "red" in header.point_format.dimension_names
        for chunk in file.chunk_iterator(2**20):  # A false count then costs no memory.
            xyz.append(np.stack([chunk.x, chunk.y, chunk.z], 1))
            rgb += [np.stack([chunk[name] for name in COLOURS], 1)] if coloured else []
        colours = np.concatenate(rgb) if any(part.any() for part in rgb) else None  # Unused channels are left at 0.
        return make_mesh(np.concatenate(xyz or [np.empty((0, 3))]), colours)
