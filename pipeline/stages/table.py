"""Fills in a paper's table from the stored overlaps."""

from pathlib import Path

from ..io.exports import write_csv
from ..io.files import write_json
from ..jobs.store import Work
from ..tables.csv_files import effect_rows, figure_rows
from ..tables.filling import Filler
from ..tables.latex import bare_latex, full_latex
from ..tables.markdown import markdown
from ..tables.sheet import Sheet


def run(work: Work, sheet: Sheet) -> dict[str, float]:
    sheet = Filler(sheet, work.store).filled()
    write_files(sheet, work.folder)
    write_json(work.folder / "sheet.json", sheet.model_dump(mode="json"))
    return metrics_of(sheet)


def write_files(sheet: Sheet, folder: Path) -> None:
    (folder / f"{sheet.stem}.md").write_text(markdown(sheet), "utf-8")
    (folder / f"{sheet.stem}.tex").write_text(full_latex(sheet), "utf-8")
    (folder / f"{sheet.stem}.bare.tex").write_text(bare_latex(sheet), "utf-8")
    write_csv(folder / f"{sheet.stem}.csv", figure_rows(sheet))
    write_csv(folder / f"{sheet.stem}_effects.csv", effect_rows(sheet))


def metrics_of(sheet: Sheet) -> dict[str, float]:
    return {
        f"row_{number}/{source.dataset}/{source.split}/{name}": figure.mean
        for number, line in enumerate(sheet.lines, 1)
        for source, entry in zip(sheet.sources, line.entries)
        for name, figure in entry.figures.items()
    }
