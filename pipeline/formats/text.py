"""Rows of numbers that start with x, y and z."""

import re
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..mesh import COLOUR_NAMES, MAX_POINTS, Mesh, make_mesh

NUMBER = r"[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|\.\d+(?:e[-+]?\d+)?|nan|inf)"
ROW = re.compile(rf"\s*{NUMBER}(?:\s+{NUMBER}){{2,}}\s*", re.IGNORECASE)
MAX_HEADING_LINES = 50


def read(path: Path) -> Mesh:
    with path.open(encoding="utf-8-sig") as file:
        head = list(islice(file, MAX_HEADING_LINES))
        # A comma between digits is a decimal one if something else parts the numbers.
        decimal_comma = any(
            re.match(r'\s*(?:"?[-+]?[\d,]*\d(?:[eE][-+]?\d+)?"?[\s;]+){2}', s) and re.search(r"\d,\d", s) for s in head
        )
        spaced = str.maketrans({",": "." if decimal_comma else " ", ";": " ", '"': " "})
        start = next((number for number, line in enumerate(head) if ROW.fullmatch(line.translate(spaced))), None)
        if start is None:
            raise ValueError(f"none of its first {MAX_HEADING_LINES} lines is a row of x, y and z")
        rows = (line.translate(spaced) for line in chain(head[start:], file))
        table = np.loadtxt(islice(rows, 2 * MAX_POINTS + 1), ndmin=2)
    headings = (re.split(r"\s+", line.translate(spaced).lower().strip("/# \n")) for line in reversed(head[:start]))
    names = next((names for names in headings if len(names) == table.shape[1] and set("xyz") <= set(names)), None)
    if not names:
        return make_mesh(table[:, :3], _unnamed_colours(table))
    xyz, *colours = (
        table[:, [*map(names.index, triple)]] for triple in ("xyz", *COLOUR_NAMES) if set(triple) <= set(names)
    )
    return make_mesh(xyz, colours[0] if colours else None)


def _unnamed_colours(table: np.ndarray) -> np.ndarray | None:
    """Normals may come before or after them, and in seven or ten columns an intensity may come first."""
    candidates = []
    for start in {7: (4, 3), 10: (4, 7, 3)}.get(table.shape[1], (3, 6)):
        values = np.nan_to_num(table[:, start : start + 3])
        if values.shape[1] < 3 or values.min() < 0 or values.max() > 255:
            continue
        normals = np.allclose(np.linalg.norm(values, axis=1), 1, atol=0.01)
        if (not normals) if values.max() <= 1 else (values == np.rint(values)).all():
            candidates.append(values)
    if table.shape[1] == 7 and len(candidates) == 2:
        if np.ptp(table[:, 6]) and np.ptp(table[:, 3]):
            raise ValueError("its colours may start in column 4 or 5; add a first line such as 'x y z i r g b'")
        return candidates[bool(np.ptp(table[:, 3]))]  # A constant last column is an opacity.
    return candidates[0] if candidates else None
