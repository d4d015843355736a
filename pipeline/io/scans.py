"""The one way in for a user's scan: it is read, checked, and turned into what the models know."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.spatial import KDTree

from ..errors import InputError, NeedsOption, reading
from ..geometry.orientation import find_up, turned
from ..settings import ScanOptions
from .formats import read_scan_file
from .formats.array import from_array
from .formats.scan_file import METRES, Request, ScanFile
from .mesh import Mesh

MIN_WIDTH, MAX_WIDTH, MAX_HEIGHT = 0.3, 300, 60  # metres
# Unless its unit is given, a scan this high may be a room in feet. Its points would then seem far apart, too.
HALL_HEIGHT, SPARSE_HALL_HEIGHT, SPARSE = 6.5, 4.5, 0.04
COARSEST_STEP = 0.02  # metres between the coordinates that a file can hold


@dataclass(frozen=True)
class Scan:
    file: ScanFile  # as it was read
    mesh: Mesh  # its distinct finite points, in metres, near the origin, with z up
    row: np.ndarray  # [N] each of the file's points in `mesh`; -1 if it is not finite, or is a stray far from the rest
    metres: np.ndarray  # [3] in one unit of the file's x, y and z
    up: str

    def in_place(self) -> np.ndarray:
        """The points of `mesh`, where the file has them. Only a file in metres with z up has such a frame."""
        if self.up != "z" or (self.metres != 1).any():
            return self.mesh.xyz
        xyz = np.empty((len(self.mesh.xyz) + 1, 3), self.file.mesh.xyz.dtype)  # Strays write to a spare row.
        xyz[self.row] = self.file.mesh.xyz
        return xyz[:-1]

    def describe(self) -> str:
        size = " × ".join(f"{side:.1f}" for side in np.ptp(self.mesh.xyz, axis=0))
        colours = f"colours from {self.file.colours}" if self.file.colours else "no colours"
        return f"{len(self.row):,} points, {size} m, {self.up} up, {colours}"


def load_scan(
    source: Path | np.ndarray,
    options: ScanOptions,
    fields: tuple[str, ...] = (),
    upright: bool = True,
    prefix: str = "--",
) -> Scan:
    """`fields` are read too, if it has them. Errors name an option after this `prefix`.

    Unless it is wanted `upright`, it stays where it lies and keeps its repeated points.
    """
    request, name = Request(options.columns, fields), name_of(source)
    with _naming_options(name, prefix), reading(name):
        file = from_array(source, request) if isinstance(source, np.ndarray) else read_scan_file(source, request)
        return _checked(file, options, upright)


def name_of(source: Path | np.ndarray) -> str:
    return "the array" if isinstance(source, np.ndarray) else str(source)


@contextmanager
def _naming_options(name: str, prefix: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if isinstance(error.__cause__, NeedsOption):
            raise InputError(f"{name}: {error.__cause__.spelled(prefix)}") from error
        raise


def _checked(file: ScanFile, options: ScanOptions, upright: bool) -> Scan:
    scan, stated = file.mesh, options.units != "auto" or file.metres is not None
    metres = np.full(3, METRES[options.units]) if options.units != "auto" else np.array(file.metres or (1.0, 1.0, 1.0))
    if not len(kept := np.flatnonzero(np.isfinite(scan.xyz).all(1))):
        raise ValueError("none of its points is finite")
    xyz = scan.xyz[kept] * metres
    low, high = np.quantile(xyz[:: len(xyz) // 100_000 + 1], [0.01, 0.99], 0)
    size = high - low
    near = ((xyz > low - size.max() / 2 - 5) & (xyz < high + size.max() / 2 + 5)).all(1)
    kept, xyz = kept[near], xyz[near]
    _check_precision(scan.xyz[kept[:: len(kept) // 1000 + 1]], metres)

    _check_size(size, size.min(), xyz, stated)  # The up axis can be found only at the right scale.
    if upright:
        up = find_up(xyz, file.usual_up) if options.up == "auto" else options.up
        _check_size(size, abs(turned(size, up)[2]), xyz, stated)
        xyz, number, first = _distinct(turned(xyz, up))
    else:
        up, number, first = "z", np.arange(len(kept)), np.arange(len(kept))
        xyz = scan.xyz[kept] if (metres == 1).all() else xyz
    row = np.full(len(scan.xyz), -1, np.int32)
    row[kept] = number
    faces = row[scan.faces]
    faces = faces[((faces >= 0) & (faces != np.roll(faces, 1, 1))).all(1)]
    return Scan(file, Mesh(xyz, scan.rgb[kept[first]], faces), row, metres, up)


def _distinct(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct points, moved to the origin; each given point's number among them; and where each first came."""
    # Rounding to micrometres takes away what the distance from the origin did to the last digits.
    xyz = np.ascontiguousarray((xyz - xyz.min(0)).round(6), np.float32)
    points = pa.FixedSizeBinaryArray.from_buffers(pa.binary(12), len(xyz), [None, pa.py_buffer(xyz)])
    number = np.from_dlpack(points.dictionary_encode().indices)
    first = np.flatnonzero(np.diff(np.maximum.accumulate(number), prepend=-1))
    return xyz[first], number, first


def _check_precision(some: np.ndarray, metres: np.ndarray) -> None:
    """Survey coordinates that were once held in float32 have lost their last digits for good."""
    single = some.astype(np.float32)
    steps = np.spacing(abs(single).max(0)) * metres
    if (coarse := (steps > COARSEST_STEP) & (single == some).all(0) & (np.ptp(some, axis=0) > 0)).any():
        raise ValueError(
            f"its coordinates are too large for the float32 that held them, and come in steps of "
            f"{steps[coarse].max():.2g} m; export it again as doubles, or nearer the origin"
        )


def _check_size(size: np.ndarray, height: float, xyz: np.ndarray, stated: bool) -> None:
    extent = " × ".join(f"{side:,.1f}" if side < 1000 else f"{side:,.0f}" for side in size)
    if not MIN_WIDTH <= size.max() <= MAX_WIDTH or height > MAX_HEIGHT:
        raise NeedsOption(f"at {extent} m it is not a building, or is over {MAX_WIDTH} m wide", "units")
    if not stated and (height > HALL_HEIGHT or (height > SPARSE_HALL_HEIGHT and usual_spacing(xyz) > SPARSE)):
        raise NeedsOption(f"at {extent} it may be a hall in metres, or a room in another unit", "units", "m or ft")


def usual_spacing(xyz: np.ndarray) -> float:
    """The usual distance between neighbours, in a run of the points that lie nearest to one side."""
    some = xyz[np.argpartition(xyz[:, 0], count := min(len(xyz) - 1, 200_000))[: count + 1]]
    return float(np.median(KDTree(some).query(some[:: len(some) // 1000 + 1], [2])[0]))
