"""NumPy arrays: a row for each point, or records with named fields."""

from pathlib import Path

import numpy as np

from ..mesh import check_count, fields_of
from .columns import from_table, given_names
from .scan_file import Request, ScanFile, parsing


def read(path: Path, request: Request) -> ScanFile:
    with parsing("NumPy"):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    return from_array(array, request)


def from_array(array: np.ndarray, request: Request) -> ScanFile:
    if array.dtype.names and array.ndim == 1:
        check_count(len(array))
        return ScanFile.of(fields_of(array))
    if array.ndim != 2 or array.dtype.kind not in "fiu" or not 3 <= array.shape[1] <= 64:
        raise ValueError(f"it holds {array.dtype} of shape {array.shape}, not rows of numbers that start with x, y, z")
    check_count(len(array))
    return from_table(dict(enumerate(array.T)), given_names(request.columns, array.shape[1]))
