"""The scores behind a preset's folder, by the table and the row that show them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..jobs.published import read_stamp, stamps_in
from .names import place, row_names
from .sheet import Sheet, read_sheet


class PublishedRow(NamedTuple):
    target: str  # a table's or a model's
    number: int | None  # in its table, from 1
    name: str
    seed: int | None  # or its place among several models from outside; None for a model's only score
    place: str  # the data and the fold, if the table has several
    score: str  # the job


def published_rows(folder: Path) -> Iterator[PublishedRow]:
    """One for each row, seed and fold that has finished."""
    store = folder.resolve().parent / "store"
    for stamp in stamps_in(folder):
        target, files = stamp.parent.name, read_stamp(stamp)
        table, score = (
            files.get(name, "").rpartition("/")[0] for name in (f"tables/{target}.csv", f"models/{target}/scores.json")
        )
        if table and (store / table / "sheet.json").exists():
            yield from _rows_of(read_sheet(store / table))
        elif score:
            yield PublishedRow(target, None, target, None, "", score)


def _rows_of(sheet: Sheet) -> Iterator[PublishedRow]:
    for number, (line, name) in enumerate(zip(sheet.lines, row_names(sheet)), 1):
        rows: dict[str, PublishedRow] = {}  # Pooled folds repeat the averaged ones.
        for source, entry in zip(sheet.sources, [] if line.gain else line.entries):
            for seed, jobs in entry.results.items():
                for fold, job in enumerate(jobs, 1):
                    where = [place(source)] * bool(sheet.sources[1:]) + [f"fold {fold}"] * bool(jobs[1:])
                    rows.setdefault(job, PublishedRow(sheet.stem, number, name, seed, ", ".join(where), job))
        yield from (row for job, row in rows.items() if job.startswith("score/"))
