"""E57: all of its stations, each where its pose puts it. The format is in metres."""

from pathlib import Path

import numpy as np
from pye57 import E57, libe57

from ..colours import GREY
from ..mesh import check_count, make_mesh
from .scan_file import Request, ScanFile, parsing

CHANNELS = ("colorRed", "colorGreen", "colorBlue")


class Stations(E57):
    def make_buffer(self, field_name: str, capacity: int, **options: bool) -> tuple[np.ndarray, object]:
        """pye57 would read colours into bytes, but scanners write 16 bits too."""
        if field_name not in CHANNELS:
            return super().make_buffer(field_name, capacity, **options)
        values = np.empty(capacity, np.float32)
        return values, libe57.SourceDestBuffer(self.image_file, field_name, values, capacity, True, True)


def read(path: Path, request: Request) -> ScanFile:
    with parsing("E57"):
        file = Stations(str(path))
        counts = [file.get_header(station).point_count for station in range(file.scan_count)]
    check_count(sum(counts))
    xyz, rgb, source = [np.empty((0, 3))], [np.empty((0, 3), np.uint8)], None
    with parsing("E57"), file:
        for station in np.flatnonzero(counts).tolist():
            data = file.read_scan(station, colors=True, ignore_missing_fields=True)
            xyz.append(np.stack([data[f"cartesian{axis}"] for axis in "XYZ"], 1))
            colours = np.stack([data[name] for name in CHANNELS], 1) if CHANNELS[0] in data else None
            source = source if colours is None else "its points"
            rgb.append(np.full(xyz[-1].shape, GREY, np.uint8) if colours is None else _scaled(file, station, colours))
    return ScanFile(make_mesh(np.concatenate(xyz), np.concatenate(rgb)), source, metres=(1, 1, 1))


def _scaled(file: E57, station: int, colours: np.ndarray) -> np.ndarray:
    header = file.get_header(station)
    if header.node.isDefined("colorLimits"):
        full = header["colorLimits"]["colorRedMaximum"].value()
    else:
        full = 65_535 if colours.max(initial=0) > 255 else 255
    return np.rint(colours * (255 / (full or 255))).clip(0, 255).astype(np.uint8)
