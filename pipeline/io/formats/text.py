"""Rows of numbers, as scanners, spreadsheets and people write them. No row is ever dropped as a title or a comment."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import median_high, mode
from typing import NamedTuple

import charset_normalizer
import numpy as np

from superseg.pipeline.errors import NeedsOption

from ..colours import names_colour
from ..mesh import MAX_POINTS
from .columns import EXAMPLE, from_table, given_names, names_the_axes, split_heading
from .scan_file import Request, ScanFile, field_name

NUMBER = re.compile(r"[-+]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
COMMENT = re.compile(r"\s*(?:#(?![A-Z][A-Z/0]+[!?]|N/A)|//)")  # A spreadsheet's #REF! or #N/A is a cell.
NO_VALUE = re.compile(r"#\S+|n/?a|null|none|-+|", re.IGNORECASE)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+")
SEPARATORS = (";", "|", ",", "\t", None)  # None is any white space
HEAD_LINES = 200
PTS = ["x", "y", "z", "intensity", "r", "g", "b"]


class Layout(NamedTuple):
    separator: str | None
    start: int  # the first row's line, from 0
    first: list[str]  # its cells
    headings: list[str]


def read(path: Path, request: Request) -> ScanFile:
    with path.open("rb") as raw:
        guess = charset_normalizer.from_bytes(raw.read(2**16), cp_isolation=["utf_16", "utf_8"]).best()
    with path.open(
        encoding="utf-16" if guess and guess.encoding == "utf_16" else "utf-8-sig", errors="replace"
    ) as file:
        head = list(islice(file, HEAD_LINES))
        layout = _layout(head, request.columns)
        is_pts = path.suffix.lower() == ".pts"
        headings = layout.headings or (PTS if is_pts and len(layout.first) == len(PTS) else [])
        if headings:
            wanted = {*"xyz", *map(field_name, request.fields)}
            names = [split_heading(heading)[0] for heading in headings]
            used = [n for n, name in enumerate(names) if field_name(name) in wanted or names_colour(name)]
        else:
            used = [number for number, cell in enumerate(layout.first) if NUMBER.fullmatch(cell)]
        table = _table(chain(head[layout.start :], file), layout, used, is_pts)
    return from_table({number: table[:, number] for number in used}, headings)


def _cells(line: str, separator: str | None) -> list[str]:
    if not separator:  # A unit in brackets belongs to the heading before it.
        return re.sub(r"\s+(?=[\[(])", "", line).replace('"', " ").split()
    return [cell.strip() for cell in next(csv.reader([line[:10_000].replace("\0", "")], delimiter=separator), [])]


def _numbers(cells: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def _layout(head: list[str], columns: str | None) -> Layout:
    def rows_with(separator: str | None) -> dict[int, list[str]]:
        split = {n: _cells(line, separator) for n, line in enumerate(head) if not COMMENT.match(line)}
        return {number: cells for number, cells in split.items() if _numbers(cells) >= 3}

    def quality(separator: str | None) -> tuple[int, float]:
        rows = list(rows_with(separator).values())[-20:]
        return len(rows), sum(map(_numbers, rows)) / max(1, sum(bool(cell) for row in rows for cell in row))

    separator = max(SEPARATORS, key=quality)
    if not (rows := rows_with(separator)):
        raise ValueError(f"none of its first {HEAD_LINES} lines is a row of x, y and z")
    split = [_cells(line.lstrip("/# "), separator) for line in head[: max(rows)]]
    heading = next((number for number, cells in enumerate(split) if names_the_axes(cells)), -1)
    rows = {number: cells for number, cells in rows.items() if number > heading}
    usual = median_high(map(_numbers, rows.values()))
    width = mode(map(len, rows.values()))
    first = max((cells for cells in rows.values() if len(cells) == width), key=lambda cells: _numbers(cells) == usual)

    def is_a_row(cells: list[str]) -> bool:
        """Damaged or not. Taking a damaged one for a title would shift all points."""
        only_values = all(NUMBER.fullmatch(cell) or NO_VALUE.fullmatch(cell) for cell in cells)
        return _numbers(cells) >= max(2, usual - 3) or (len(cells) == width and any(cells) and only_values)

    lines = ((n, _cells(line, separator)) for n, line in enumerate(head) if n > heading and not COMMENT.match(line))
    start = next(number for number, cells in lines if is_a_row(cells))
    if len(_cells(head[start], separator)) != len(first):
        raise _damaged(start + 1, head[start])
    _check_commas(rows.values())

    count = len(first) - (first[-1] == "")  # A row may end in its separator.
    if columns:
        return Layout(separator, start, first, given_names(columns, count))
    if heading >= 0 and not count <= len(split[heading]) <= len(first) + (split[heading][-1] == ""):
        raise NeedsOption(f"line {heading + 1} names {len(split[heading])} columns, not {count}", "columns", EXAMPLE)
    above = [cells for cells in split[:start] if any(cells)][-1:]
    if heading < 0 and separator and above and sum(map(bool, above[0])) == count and not _numbers(above[0]):
        raise NeedsOption(f"its columns {', '.join(above[0])[:80]} do not include x, y and z", "columns", EXAMPLE)
    return Layout(separator, start, first, split[heading][: len(first)] if heading >= 0 else [])


def _check_commas(rows: Iterable[list[str]]) -> None:
    """A comma within a number is a decimal one, unless it may part thousands."""
    cells = [cell for row in rows for cell in row[:3] if NUMBER.fullmatch(cell)]
    commas = [cell for cell in cells if "," in cell]
    if commas and len(commas) < len(cells) and all(map(THOUSANDS.fullmatch, commas)):
        raise ValueError(f"the comma in {commas[0]} may part thousands or decimals; save it with decimal points")


def _table(lines: Iterable[str], layout: Layout, used: list[int], is_pts: bool) -> np.ndarray:
    number, line, separator = 0, "", layout.separator
    filler = f'{separator or ""}" \t\r\n\x1a'

    def rows() -> Iterator[str]:
        nonlocal number, line
        for number, line in enumerate(lines, layout.start + 1):  # noqa: B007
            text = line.strip(filler)
            # In PTS, each station's points come after their count.
            if text and not (text[0] in "#/" and COMMENT.match(text)) and not (is_pts and text.isdigit()):
                yield line if separator == "," else line.replace(",", ".")

    others: dict[int | str, Callable[[str], int]] = dict.fromkeys(set(range(len(layout.first))) - set(used), len)
    try:
        return np.loadtxt(
            islice(rows(), MAX_POINTS + 1),
            delimiter=separator,
            comments=None,
            quotechar='"',
            converters=others,
            ndmin=2,
        )
    except ValueError:
        raise _damaged(number, line) from None


def _damaged(number: int, line: str) -> ValueError:
    return ValueError(f"line {number} is not a row of numbers like the others: {line.strip()[:80]!r}")
