"""Generated rooms that look like real scans, as clouds with ScanNet's classes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..io.formats import read_scan_file
from ..io.formats.scan_file import Request
from .scannet import CLASSES
from .spec import Dataset, RawScan, Report


class VariedRooms(Dataset):
    title = "varied generated rooms"
    geometry = "cloud"

    kind: str = "varied"
    classes: dict[int, str] = CLASSES

    def files(self, root: Path, names: list[str]) -> list[Path]:
        return [root / f"{name}.ply" for name in names]

    def read(self, root: Path, names: list[str], report: Report) -> Iterator[RawScan]:
        for path in self.files(root, names):
            file = read_scan_file(path, Request(None, ("label", "instance")))
            yield RawScan(file.mesh, np.array(file.fields["label"]), np.array(file.fields["instance"]))
