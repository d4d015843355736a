"""CSV and zip files, which users open in other programs."""

import csv
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from .files import replacing


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    def cell(value: object) -> object:
        if isinstance(value, str):  # A spreadsheet would run text that starts like a formula.
            return re.sub(r"^(?=\s*[=+\-@])", "'", value)
        return round(value, 4) + 0.0 if isinstance(value, float) else value

    with replacing(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(map(cell, row) for row in rows)


def write_zip(path: Path, files: Iterable[tuple[str, bytes]]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in files:  # ZipInfo's fixed date makes equal contents give equal archives.
            archive.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED, 1)
