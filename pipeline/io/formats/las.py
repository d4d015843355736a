"""LAS and LAZ, in the units of their coordinate system."""

from dataclasses import replace
from pathlib import Path

import laspy
import numpy as np
from pyproj.database import get_units_map

from ..colours import COLOURS
from ..mesh import check_count
from .scan_file import Request, ScanFile, field_name, parsing

HORIZONTAL_UNITS, VERTICAL_UNITS = 3076, 4099  # GeoTIFF's keys


def read(path: Path, request: Request) -> ScanFile:
    with parsing("LAS"):
        file = laspy.open(path, read_evlrs=False)
    with file:
        header = file.header
        check_count(header.point_count)
        needed = header.offset_to_point_data + header.point_count * header.point_format.size
        if not header.are_points_compressed and path.stat().st_size < needed:
            raise ValueError(f"too short for its {header.point_count:,} points")
        wanted = {*COLOURS, *map(field_name, request.fields)}
        names = [*"xyz", *(name for name in header.point_format.dimension_names if field_name(name) in wanted)]
        with parsing("LAS"):  # In chunks, a false count costs no memory.
            chunks = [[np.array(chunk[name]) for name in names] for chunk in file.chunk_iterator(2**20)]
            if 0 < header.number_of_evlrs < 1000:
                file.read_evlrs()
    fields = {name.lower(): np.concatenate(parts) for name, *parts in zip(names, *chunks) if parts}
    if not any(fields[name].any() for name in COLOURS if name in fields):  # Unused channels are left at 0.
        fields = {name: values for name, values in fields.items() if name not in COLOURS}
    return replace(ScanFile.of(fields), metres=_metres(header))


def _metres(header: laspy.LasHeader) -> tuple[float, ...] | None:
    """Heights are in the horizontal unit, unless they have one of their own."""
    try:
        system = header.parse_crs()
    except RuntimeError:  # The coordinate system is malformed, so the file does not say.
        system = None
    if system and system.is_geographic:
        raise ValueError("its x and y are degrees; export it in a projected coordinate system")
    axes = [axis.unit_conversion_factor for axis in system.axis_info] if system else []
    keys = {key.id: str(key.value_offset) for vlr in header.vlrs.get("GeoKeyDirectoryVlr") for key in vlr.geo_keys}
    units = {unit.code: unit.conv_factor for unit in get_units_map("EPSG", "linear").values()} if keys else {}
    if not (horizontal := units.get(keys.get(HORIZONTAL_UNITS, "")) or (axes and axes[0])):
        return None
    return horizontal, horizontal, units.get(keys.get(VERTICAL_UNITS, "")) or (axes[2] if axes[2:] else horizontal)
