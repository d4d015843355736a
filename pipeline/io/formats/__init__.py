"""Scans in the formats that users bring. Each module has a `read`, and is imported only when it is needed."""

from importlib import import_module
from pathlib import Path

from superseg.pipeline.errors import reading

from ..mesh import MAX_POINTS
from ..suffixes import READERS, SUFFIXES
from .scan_file import Request, ScanFile

MAX_BYTES = 200 * MAX_POINTS


def read_scan_file(path: Path, request: Request = Request()) -> ScanFile:  # noqa: B008
    """Every point of the file, in its order. Some may not be finite."""
    with reading(path):
        if (suffix := path.suffix.lower()) not in SUFFIXES:
            raise ValueError(f"its name does not end in one of {' '.join(SUFFIXES)}")
        if not 0 < path.stat().st_size <= MAX_BYTES:
            raise ValueError(f"it is empty, or over the limit of {MAX_BYTES:,} bytes")
        return import_module(f".{READERS[suffix]}", __name__).read(path, request)
