"""What the columns of a text file or an array mean."""

import re
from dataclasses import replace

import numpy as np

from superseg.pipeline.errors import NeedsOption

from ..colours import COLOURS
from .scan_file import METRES, ScanFile

EXAMPLE = "x,y,z,intensity,r,g,b"
UNIT_NAMES = METRES | {"metres": 1.0, "meters": 1.0, "feet": METRES["ft"], "inches": METRES["in"], "usft": 1200 / 3937}
AXIS_NAME = re.compile(r"(?:(?:pos(?:ition)?|coord(?:inate)?s?|point)[_. ]?)?([xyz])(?:[_ ]coord(?:inate)?)?")
OTHER_AXIS_NAMES = {
    "easting": "x",
    "northing": "y",
    "elevation": "z",
    "points:0": "x",
    "points:1": "y",
    "points:2": "z",
}


def split_heading(heading: str) -> tuple[str, str]:
    """A heading such as `X [m]` or `x_mm`, as a name and a unit."""
    name, unit = heading.strip().lstrip("/#").strip().lower(), ""
    if match := re.fullmatch(rf"(.+?)\s*[\[(](.*)[\])]|([xyz])[_ ]({'|'.join(UNIT_NAMES)})", name):
        name, unit = match[1] or match[3], match[2] or match[4] or ""
    axis = AXIS_NAME.fullmatch(name)
    return axis[1] if axis else OTHER_AXIS_NAMES.get(name, name), unit.strip()


def names_the_axes(headings: list[str]) -> bool:
    return {*"xyz"} <= {split_heading(heading)[0] for heading in headings}


def given_names(columns: str | None, count: int) -> list[str]:
    if not columns:
        return []
    if len(names := re.split(r"\s*,\s*|\s+", columns.strip())) != count or not names_the_axes(names):
        raise NeedsOption(f"each of its {count} columns needs a name, with x, y and z among them", "columns", EXAMPLE)
    return names


def from_table(columns: dict[int, np.ndarray], headings: list[str]) -> ScanFile:
    """From [N] columns by their number. Without headings they start with x, y and z."""
    if not headings:
        return _unnamed(columns)
    names, units = zip(*map(split_heading, headings))
    if repeated := [name for name in (*"xyz", *"rgb", *COLOURS) if names.count(name) > 1]:
        raise NeedsOption(f"two of its columns are named {repeated[0]}", "columns", EXAMPLE)
    stated = [UNIT_NAMES.get(units[names.index(axis)], 0) for axis in "xyz"]
    scan = ScanFile.of({names[number]: values for number, values in columns.items()})
    return replace(scan, metres=tuple(stated) if all(stated) else None)


def _unnamed(columns: dict[int, np.ndarray]) -> ScanFile:
    if not columns.keys() >= {0, 1, 2} or (
        len(columns) > 3 and len(columns[0]) > 2 and (np.diff(columns[0]) == 1).all()
    ):
        raise NeedsOption("its first columns are not x, y and z", "columns", "id,x,y,z")
    triples = {
        n: np.stack([columns[n + k] for k in range(3)], 1) for n in columns if n >= 3 and {n + 1, n + 2} <= {*columns}
    }
    normals = [start for start, values in triples.items() if _are_normals(values)]
    starts = [n for n, values in triples.items() if _may_be_colours(values) and all(abs(n - m) > 2 for m in normals)]
    last = columns[max(columns)]
    if starts[1:] and starts[-1] == max(columns) - 2 and last[0] in (1, 255) and (last == last[0]).all():
        starts.pop()  # The last column is an opacity.
    if starts[1:]:
        choices = " or ".join(str(start + 1) for start in starts)
        raise NeedsOption(f"its colours may start in column {choices}", "columns", EXAMPLE)
    fields = {axis: columns[number] for number, axis in enumerate("xyz")}
    if not starts:
        return ScanFile.of(fields)
    scan = ScanFile.of(fields | dict(zip(COLOURS, triples[starts[0]].T)))
    return replace(scan, colours=f"columns {starts[0] + 1} to {starts[0] + 3}")


def _are_normals(values: np.ndarray) -> bool:
    lengths = np.linalg.norm(np.nan_to_num(values).astype(np.float32), axis=1)
    return bool(lengths.any() and ((abs(lengths - 1) < 0.02) | (lengths == 0)).all())


def _may_be_colours(values: np.ndarray) -> bool:
    """All three must have one range, so a fraction such as an intensity does not pass beside two bytes."""
    values = np.nan_to_num(values)
    whole, highest = (values == np.rint(values)).all(0), values.max(0)
    fractions = ~whole & (highest <= 1.01)
    return bool(values.min() >= 0 and highest.max() <= 65_535 and (not fractions.any() or highest.max() <= 1.01))
