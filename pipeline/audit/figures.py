"""Compares what two versions of a table or a report say, whatever their layout."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..tables.sheet import Sheet

# A figure always has decimals. Words count where they are findings or verdicts.
TOKEN = re.compile(
    r"(?<![\w.])[-+]?\d[\d,]*\.\d+(?![\w.])|\b(?:higher|lower|unclear|supported|contradicted|inconclusive)\b"
)
ROWS = {".md": r"(?m)^\|.*", ".tex": r"(?m)^.*\\\\\s*$", ".html": r'(?s)<td\b.*?</td>|class="finding">[^<]*'}
CSV_COLUMNS = ("value", "std", "seeds", "published", "difference", "low", "high", "detectable", "claimed")
CSV_WORDS = ("finding", "direction", "size")
COSTS = '<h2 id="costs">'  # What follows in a report depends on which files a copy holds.


def same_figures(stored: Path, expected: Path) -> bool:
    """Whether they give the same figures in the same order, to the precision of the coarser one."""
    return _same_tokens(_tokens(stored), _tokens(expected))


def has_cells(stored: Path, cells: Iterable[str]) -> bool:
    """As `same_figures`, for a file that is meant for reading."""
    return stored.suffix in ROWS and _same_tokens(_tokens(stored), TOKEN.findall(" ".join(cells)))


def _same_tokens(ours: list[str], theirs: list[str]) -> bool:
    return len(ours) == len(theirs) and all(map(_same_token, ours, theirs))


def _tokens(path: Path) -> list[str]:
    text = path.read_text("utf-8")
    if path.suffix == ".csv":
        rows = csv.DictReader(text.splitlines(keepends=True))
        return [row.get(name) or "" for row in rows for name in (*CSV_COLUMNS, *CSV_WORDS)]
    shown = " ".join(re.findall(ROWS[path.suffix], text.partition(COSTS)[0]))
    return TOKEN.findall(re.sub("<[^>]*>", " ", shown) if path.suffix == ".html" else shown)


def _same_token(ours: str, theirs: str) -> bool:
    try:
        gap = abs(float(ours.replace(",", "")) - float(theirs.replace(",", "")))
    except ValueError:
        return ours == theirs
    steps = {10.0 ** -len(token.partition(".")[2]) for token in (ours, theirs)}
    return gap <= (sum(steps) / 2 if len(steps) > 1 else 0) + 1e-9


def findings(sheet: Sheet, intervals: bool) -> dict[str, Any]:
    """All that filling a sheet works out. Without `intervals`, nothing that rests on them."""
    effect = {"margin", "detectable"} if not intervals else set()
    return {
        "figures": [entry.model_dump()["figures"] for line in sheet.lines for entry in line.entries],
        "effects": [own.model_dump(exclude=effect) for own in sheet.effects],
        "claims": [verdict.effect and verdict.effect.model_dump(exclude=effect) for verdict in sheet.verdicts],
        "verdicts": [[verdict.direction, verdict.size] for verdict in sheet.verdicts if intervals],
    }
