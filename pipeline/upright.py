"""Turns a user's scan into what the models know: distinct finite points, in metres, near the origin, with z up."""

from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from .mesh import Mesh

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
# Rotations, as the axes that become x, y and z. A mirror would turn the faces inside out.
ROTATIONS = {
    "z": (1, 2, 3), "y": (1, -3, 2), "x": (2, 3, 1), "-z": (1, -2, -3), "-y": (1, 3, -2), "-x": (2, -3, -1),
}  # fmt: skip
Up = Literal["auto", "x", "y", "z", "-x", "-y", "-z"]
PRIORS = {"z": 8, "y": 1.5}  # GLB files are meant to have y up, but converters often leave them as they were.
MIN_WIDTH, MAX_WIDTH, MAX_HEIGHT, ROOM_HEIGHT = 0.3, 300, 60, 4.5  # metres


class Upright(NamedTuple):
    mesh: Mesh
    row: np.ndarray  # [N] each input point's row of the mesh; -1 if it is not finite, or is a stray far from the rest
    up: str


def upright(scan: Mesh, units: str, up: Up, usual_up: str | None) -> Upright:
    """`usual_up` is the axis that the file's format suggests."""
    if units not in UNITS or up not in ("auto", *ROTATIONS):
        raise ValueError(f"units must be one of {' '.join(UNITS)}, and up one of auto {' '.join(ROTATIONS)}")
    if not len(kept := np.flatnonzero(np.isfinite(scan.xyz).all(1))):
        raise ValueError("none of its points is finite")
    xyz = scan.xyz[kept].astype(np.float64) * UNITS[units]
    low, high = np.quantile(xyz[:: len(xyz) // 100_000 + 1], [0.01, 0.99], 0)
    axis = _guess_up(xyz, low, high, usual_up) if up == "auto" else up
    order = np.array(ROTATIONS[axis])
    if not MIN_WIDTH <= (size := (high - low)[abs(order) - 1]).max() <= MAX_WIDTH or size[2] > MAX_HEIGHT:
        extent = " × ".join(f"{side:,.3g}" for side in size)
        raise ValueError(f"at {extent} m it is not a building, or is over {MAX_WIDTH} m wide; set --units or --up")
    near = ((xyz > low - size.max() / 2 - 5) & (xyz < high + size.max() / 2 + 5)).all(1)
    kept, xyz = kept[near], xyz[near][:, abs(order) - 1] * np.sign(order)
    # Rounding to micrometres takes away what the distance from the origin did to the last digits.
    xyz = np.ascontiguousarray((xyz - xyz.min(0)).round(6), np.float32)

    points = pa.FixedSizeBinaryArray.from_buffers(pa.binary(12), len(xyz), [None, pa.py_buffer(xyz)])
    row, distinct = np.full(len(scan.xyz), -1, np.int32), np.from_dlpack(points.dictionary_encode().indices)
    row[kept], first = distinct, np.flatnonzero(np.diff(np.maximum.accumulate(distinct), prepend=-1))
    faces = row[scan.faces]
    faces = faces[((faces >= 0) & (faces != np.roll(faces, 1, 1))).all(1)]
    return Upright(Mesh(xyz[first], scan.rgb[kept[first]], faces), row, axis)


def _guess_up(xyz: np.ndarray, low: np.ndarray, high: np.ndarray, usual: str | None) -> str:
    """Of y and z, the one with a floor at its low end and a room's height. The usual one needs less of both."""

    def evidence(name: str) -> float:
        axis = "xyz".index(name)
        floor, height = np.mean(xyz[:, axis] < low[axis] + 0.15), high[axis] - low[axis]
        return floor / max(height, 2) * (1 if height < ROOM_HEIGHT else 0.25) * (PRIORS[name] if name == usual else 1)

    return max("zy", key=evidence)
