"""What a dataset's reader is given, and what it returns."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..io.mesh import Mesh
from ..settings import OwnLabels, ScanOptions


class Source(NamedTuple):
    kind: str
    root: Path
    report: Callable[[str], object]  # It is told of each repair.
    labels: OwnLabels | None
    options: ScanOptions


class RawScan(NamedTuple):
    mesh: Mesh
    label: np.ndarray | None = None  # [N]
    instance: np.ndarray | None = None  # [N] from 1, or 0
    vertex: np.ndarray | slice = slice(None)  # [N] each point's vertex, where the mesh has merged some


Reader = Callable[[str], RawScan]  # from a scan's name
