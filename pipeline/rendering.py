"""A table of results as CSV, Markdown and LaTeX."""

import csv
import re
from pathlib import Path

from tabulate import tabulate

from .sheet import TICK, Entry, Sheet

CSV_COLUMNS = "paper,table,row,setting,dataset,split,metric,value,std,seeds,published,preset,data,scenes,departures"
HEADINGS = {"coverage_rate": "CR", "repetition_rate": "RR", "memory_KB": "Memory (KB)", "time_ms": "Time (ms)"}
LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " ",
    TICK: r"$\surd$", "±": r"$\pm$", "→": r"$\to$", "†": r"$\dagger$", "–": "--",
} | {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}  # fmt: skip


def write_sheet(folder: Path, sheet: Sheet) -> None:
    (folder / f"{sheet.stem}.md").write_text(markdown(sheet), "utf-8")
    (folder / f"{sheet.stem}.tex").write_text(latex(sheet), "utf-8")
    with (folder / f"{sheet.stem}.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([CSV_COLUMNS.split(","), *csv_rows(sheet)])


def csv_rows(sheet: Sheet) -> list[list[object]]:
    rows = [
        [
            *(sheet.paper, sheet.number, line.name, line.setting, source.dataset, source.split),
            f"delta_{metric}" if entry.baseline else metric,
            *(round(figure.mean, 4), figure.std and round(figure.std, 4), len(entry.results)),
            *(entry.published.get(metric), sheet.preset, source.data, source.scenes),
            "; ".join(["reconstructed row"] * line.reconstructed + entry.departures),
        ]
        for line in sheet.lines
        for source, entry in zip(sheet.sources, line.entries)
        for metric, figure in entry.figures.items()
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
    names, width = [HEADINGS.get(metric, metric) for metric in sheet.metrics], len(sheet.metrics)
    groups = [
        f"{s.dataset}, {side}" if sheet.sources[1:] else side for s in sheet.sources for side in ("Ours", "Paper")
    ]
    spans = [""] * len(sheet.headings) + [rf"\multicolumn{{{width}}}{{|c}}{{{group}}}" for group in groups]
    cells = [sheet.headings + names * len(groups), *_grid(sheet)[1:]]
    headings, *rows = (" & ".join(cell.translate(escape) for cell in row) + r" \\" for row in cells)
    lines = [
        r"\begin{table*}",
        r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_caption(sheet).translate(escape)}}}",
        rf"\begin{{tabular}}{{{'|'.join(['c' * len(sheet.headings), *['r' * width] * len(groups)])}}}",
        *(r"\hline", " & ".join(spans) + r" \\", headings, r"\hline", *rows, r"\hline"),
        r"\end{tabular}",
        rf"\par\smallskip\raggedright {' '.join(_notes(sheet)).translate(escape)}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _caption(sheet: Sheet) -> str:
    data = " and ".join(dict.fromkeys(source.data for source in sheet.sources))
    return f"{sheet.paper} Table {sheet.number}: {sheet.title}, on {data}"


def _grid(sheet: Sheet) -> list[list[str]]:
    names, headings = [HEADINGS.get(metric, metric) for metric in sheet.metrics], list(sheet.headings)
    for source in sheet.sources:
        where = f"{source.dataset} " if sheet.sources[1:] else ""
        headings += [f"{where}{names[0]}", *names[1:], *(f"Paper {name}" for name in names)]
    grid = [headings]
    for line in sheet.lines:
        first, *others = (cell for entry in line.entries for cell in _numbers(entry, sheet.metrics))
        grid.append([*line.cells, "† " * line.reconstructed + first, *others])
    return grid


def _numbers(entry: Entry, metrics: list[str]) -> list[str]:
    """Ours, then the paper's."""
    ours, theirs, sign = [], [], "+" if entry.baseline else ""
    for metric in metrics:
        figure, digits = entry.figures[metric], 1 if "AP" in metric else 2
        ours.append(f"{figure.mean:{sign}z.{digits}f}" + ("" if figure.std is None else f" ± {figure.std:.{digits}f}"))
        theirs.append(f"{entry.published[metric]:{sign}.{digits}f}" if metric in entry.published else "–")
    return ours + theirs


def _notes(sheet: Sheet) -> list[str]:
    counts = " and ".join(str(source.scenes) for source in sheet.sources if source.scenes)
    spread = "± is the standard deviation over seeds" if sheet.seeds[1:] else "one seed does not show training noise"
    seeds = f" Seeds: {', '.join(map(str, sheet.seeds))}; {spread}." if sheet.seeds else ""
    notes = [f"Preset: {sheet.preset}." + f" Scenes scored: {counts}." * bool(counts) + seeds, *sheet.remarks]
    if any(line.reconstructed for line in sheet.lines):
        notes.append("† Reconstructed: this variant was never released, so the row rests on our reading of the paper.")

    entries = [
        (n, source, entry)
        for n, line in enumerate(sheet.lines, 1)
        for source, entry in zip(sheet.sources, line.entries)
    ]
    common = [d for d in entries[0][2].departures if all(d in entry.departures for _, _, entry in entries)]
    notes.append(f"Departures from the published recipe: {'; '.join(common) or 'none'}.")
    rows: dict[tuple[str, str], list[str]] = {}
    for number, source, entry in entries:
        if own := "; ".join(departure for departure in entry.departures if departure not in common):
            rows.setdefault((f" on {source.dataset}" if sheet.sources[1:] else "", own), []).append(str(number))
    return notes + [f"Also in row {', '.join(numbers)}{where}: {own}." for (where, own), numbers in rows.items()]
