"""Rows of numbers that start with x, y and z."""

import re
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..mesh import COLOUR_NAMES, MAX_POINTS, Mesh, make_mesh

NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|\.\d+(?:e[-+]?\d+)?|nan|inf)")
MAX_HEADING_LINES = 50


def read(path: Path) -> Mesh:
    with path.open(encoding="utf-8-sig") as file:
        head = list(islice(file, MAX_HEADING_LINES))
        # A comma between digits is a decimal one if something else parts the numbers.
        decimal_comma = any(
            re.match(r'\s*(?:"?[-+]?[\d,]*\d(?:[eE][-+]?\d+)?"?[\s;]+){2}', s) and re.search(r"\d,\d", s) for s in head
        )
        spaced = str.maketrans({",": "." if decimal_comma else " ", ";": " ", '"': " "})
        lines = [line.translate(spaced).lower().split() for line in head]
        start = _first_row(lines)
        headings = (" ".join(words).lstrip("/#").split() for words in reversed(lines[:start]))
        names = next((names for names in headings if len(names) == len(lines[start]) and {*"xyz"} <= {*names}), [])
        needed = set("xyz").union(*COLOUR_NAMES)
        remarks = [n for n, name in enumerate(names) if name not in needed and not NUMBER.fullmatch(lines[start][n])]
        rows = islice((line.translate(spaced) for line in chain(head[start:], file)), 2 * MAX_POINTS + 1)
        table = np.loadtxt(rows, ndmin=2, converters=dict.fromkeys(remarks, len))
    if not names:
        return make_mesh(table[:, :3], _unnamed_colours(table))
    xyz, *colours = (
        table[:, [*map(names.index, triple)]] for triple in ("xyz", *COLOUR_NAMES) if set(triple) <= set(names)
    )
    return make_mesh(xyz, colours[0] if colours else None)


def _first_row(lines: list[list[str]]) -> int:
    """A row with a word in it is as long as a line beside it; taking it for a title would shift all points."""
    filled = [(number, words) for number, words in enumerate(lines) if len(words) >= 3 and words[0][0] not in "#/"]
    for place, (number, words) in enumerate(filled):
        numbers = sum(bool(NUMBER.fullmatch(word)) for word in words)
        alike = [len(other) for _, other in filled[max(place - 1, 0) : place + 2]].count(len(words)) > 1
        if numbers == len(words) or (alike and numbers > len(words) / 2):
            return number
    raise ValueError(f"none of its first {MAX_HEADING_LINES} lines is a row of x, y and z")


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
