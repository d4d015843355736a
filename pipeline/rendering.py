"""A table of results as CSV, Markdown and LaTeX."""

import csv
import re
from pathlib import Path

from tabulate import tabulate

from superseg.model.settings import Settings

CSV_COLUMNS = "paper,table,row,setting,dataset,split,metric,value,std,seeds,published,preset,data,scenes,departures"
TICK = "✓"
LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " ",
    TICK: r"$\surd$", "±": r"$\pm$", "→": r"$\to$", "†": r"$\dagger$", "–": "--",
} | {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}  # fmt: skip


class Figure(Settings):
    mean: float
    std: float | None  # over seeds


class Line(Settings):
    name: str
    setting: str  # the row's identity in the CSV
    cells: list[str]
    published: dict[str, float]
    reconstructed: bool
    departures: list[str]
    figures: dict[str, Figure] = {}  # noqa: RUF012


class Sheet(Settings):
    stem: str
    paper: str
    number: int
    title: str
    headings: list[str]
    metrics: list[str]
    lines: list[Line]
    dataset: str
    split: str
    preset: str
    data: str
    scenes: int
    seeds: list[int]
    remarks: list[str]


def write_sheet(folder: Path, sheet: Sheet) -> None:
    (folder / f"{sheet.stem}.md").write_text(markdown(sheet), "utf-8")
    (folder / f"{sheet.stem}.tex").write_text(latex(sheet), "utf-8")
    with (folder / f"{sheet.stem}.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([CSV_COLUMNS.split(","), *csv_rows(sheet)])


def csv_rows(sheet: Sheet) -> list[list[object]]:
    rows = [
        [
            *(sheet.paper, sheet.number, line.name, line.setting, sheet.dataset, sheet.split, metric),
            *(round(figure.mean, 4), figure.std and round(figure.std, 4), len(sheet.seeds)),
            *(line.published.get(metric), sheet.preset, sheet.data, sheet.scenes),
            "; ".join(["reconstructed row"] * line.reconstructed + line.departures),
        ]
        for line in sheet.lines
        for metric, figure in line.figures.items()
    ]
    # A spreadsheet would run text that starts like a formula.
    return [[re.sub(r"^(?=\s*[=+\-@])", "'", v) if isinstance(v, str) else v for v in row] for row in rows]


def markdown(sheet: Sheet) -> str:
    def escape(text: str) -> str:
        text = re.sub(r"[\\`*\[\]|$~]|(?<![a-z0-9])_|_(?![a-z0-9])", r"\\\g<0>", text.replace("\n", " "))
        return text.replace("&", "&amp;").replace("<", "&lt;")

    headings, *rows = ([escape(cell) for cell in row] for row in _grid(sheet))
    table = tabulate(rows, headings, "pipe", disable_numparse=True, stralign="right")
    notes = "".join(f"- {escape(note)}\n" for note in _notes(sheet))
    return f"## {escape(_caption(sheet))}\n\n{table}\n\n{notes}"


def latex(sheet: Sheet) -> str:
    """A float that needs no package."""
    escape = str.maketrans(LATEX)
    headings, *rows = (" & ".join(cell.translate(escape) for cell in row) + r" \\" for row in _grid(sheet))
    columns = "|".join(["c" * len(sheet.headings), *["r" * len(sheet.metrics)] * 2])
    lines = [
        *(r"\begin{table}", r"\centering\small", rf"\caption{{{_caption(sheet).translate(escape)}}}"),
        *(rf"\begin{{tabular}}{{{columns}}}", r"\hline", headings, r"\hline", *rows, r"\hline", r"\end{tabular}"),
        *(rf"\par\smallskip{{\footnotesize {' '.join(_notes(sheet)).translate(escape)}}}", r"\end{table}"),
    ]
    return "\n".join(lines) + "\n"


def _caption(sheet: Sheet) -> str:
    return f"{sheet.paper} Table {sheet.number}: {sheet.title}"


def _grid(sheet: Sheet) -> list[list[str]]:
    grid = [[*sheet.headings, *sheet.metrics, *(f"Paper {metric}" for metric in sheet.metrics)]]
    for line in sheet.lines:
        figures = [line.figures[metric] for metric in sheet.metrics]
        ours = [f"{f.mean:.1f}" + ("" if f.std is None else f" ± {f.std:.1f}") for f in figures]
        ours[0] = "† " * line.reconstructed + ours[0]
        theirs = [f"{line.published[m]:.1f}" if m in line.published else "–" for m in sheet.metrics]
        grid.append([*line.cells, *ours, *theirs])
    return grid


def _notes(sheet: Sheet) -> list[str]:
    spread = "± is the standard deviation over seeds" if sheet.seeds[1:] else "one seed does not show training noise"
    seeds = ", ".join(map(str, sheet.seeds))
    notes = [f"Preset: {sheet.preset}. Data: {sheet.data}, {sheet.scenes} scored. Seeds: {seeds}; {spread}."]
    notes += sheet.remarks
    if any(line.reconstructed for line in sheet.lines):
        notes.append("† Reconstructed: this variant was never released, so the row rests on our reading of the paper.")
    common = [d for d in sheet.lines[0].departures if all(d in line.departures for line in sheet.lines)]
    notes.append(f"Departures from the published recipe: {'; '.join(common) or 'none'}.")
    rows_by_departure: dict[str, list[str]] = {}
    for number, line in enumerate(sheet.lines, 1):
        if own := "; ".join(departure for departure in line.departures if departure not in common):
            rows_by_departure.setdefault(own, []).append(str(number))
    return notes + [f"Also in row {', '.join(rows)}: {own}." for own, rows in rows_by_departure.items()]
