"""Scans in the formats that users bring."""

from importlib import import_module
from pathlib import Path

from ..errors import InputError, reading
from ..mesh import MAX_POINTS, Mesh, read_ply

# A module for each kind of file, imported only when it is needed.
READERS = {".obj": "obj", ".glb": "glb", ".las": "las", ".laz": "las"} | dict.fromkeys(
    (".xyz", ".txt", ".pts", ".asc", ".csv"), "text"
)
SUFFIXES = (".ply", *READERS)
MAX_BYTES = 200 * MAX_POINTS


def read_scan_file(path: Path) -> Mesh:
    """Every point of the file, in its order. Some may not be finite."""
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{path}: its name does not end in one of {' '.join(SUFFIXES)}")
    with reading(path):
        if not 0 < path.stat().st_size <= MAX_BYTES:
            raise ValueError(f"it is empty, or over the limit of {MAX_BYTES:,} bytes")
        return (
            read_ply(path, finite=False)[0]
            if suffix == ".ply"
            else import_module(f".{READERS[suffix]}", __name__).read(path)
        )
