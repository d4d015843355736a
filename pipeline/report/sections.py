"""What the report shows of one table."""

from base64 import b64encode
from itertools import islice
from pathlib import Path
from typing import Any

from ..jobs.store import read_curve
from ..tables import layout, notes
from ..tables.findings import summary
from ..tables.names import caption, heading, name_of, row_names
from ..tables.sheet import Effect, Sheet
from ..tables.verdicts import finding
from .plots import MOST_ROWS, Curve, loss_plot, validation_plot

DOWNLOADS = {
    "CSV": ".csv",
    "Differences as CSV": "_effects.csv",
    "LaTeX for a paper": ".bare.tex",
    "Full LaTeX": ".tex",
}


def section(sheet: Sheet, folder: Path, drawn: bool) -> dict[str, Any]:
    """`folder` is the table's job."""
    curves = _curves(sheet, folder.parents[1]) if drawn else {}
    files = {title: folder / f"{sheet.stem}{ending}" for title, ending in DOWNLOADS.items() if drawn}
    validation = validation_plot(curves)
    return {
        "sheet": sheet,
        "name": name_of(sheet),
        "caption": caption(sheet),
        "summary": summary(sheet),
        "row_names": row_names(sheet),
        "figures": list(layout.figure_blocks(sheet)),
        "effects": [
            (block, _marks(sheet, block, by_row))
            for block, (_, by_row) in zip(layout.effect_blocks(sheet), layout.effects_by_row(sheet))
        ],
        "claims": list(layout.claim_blocks(sheet)),
        "meanings": notes.meanings(sheet),
        "legend": notes.legend(sheet),
        "cautions": notes.cautions(sheet),
        "background": notes.background(sheet),
        "validation": validation and data_url(validation),
        "losses": [data_url(loss_plot(*own)) for own in islice(curves.items(), MOST_ROWS)],
        "downloads": [
            (title, path.name, data_url(path.read_bytes(), "text/plain;charset=utf-8")) for title, path in files.items()
        ],
    }


def data_url(contents: bytes, kind: str = "image/svg+xml") -> str:
    return f"data:{kind};base64,{b64encode(contents).decode()}"


def _curves(sheet: Sheet, store: Path) -> dict[str, list[Curve]]:
    """By row. A training that several rows share goes under the first; a model from outside has none."""
    curves: dict[str, list[Curve]] = {}
    seen = set()
    for name, line in zip(row_names(sheet), sheet.lines):
        for source, entry in zip(sheet.sources, line.entries):
            where = "" if source.dataset == sheet.sources[0].dataset else f", on {source.dataset}"
            for job in entry.trainings:
                if job not in seen and (curve := read_curve(store / job)):
                    curves.setdefault(name + where, []).append(curve)
                seen.add(job)
    return curves


def _marks(
    sheet: Sheet, block: layout.Block, by_row: dict[int, list[Effect]]
) -> dict[tuple[int, int], dict[str, float]]:
    """For each cell of a block of differences, places in percent along a scale that its whole column shares."""
    values: dict[tuple[int, int], dict[str, float]] = {}
    for row, effects in enumerate(by_row.values()):
        for effect in (own for own in effects if heading(own.metric) in block.headings[1:]):
            own = values[row, block.headings.index(heading(effect.metric), 1)] = {"zero": 0, "ours": effect.difference}
            if finding(effect) and effect.margin is not None:
                own |= {"low": effect.difference - effect.margin, "high": effect.difference + effect.margin}
            theirs, over = (sheet.lines[line].entries[effect.source].published for line in (effect.row, effect.over))
            if effect.metric in theirs.keys() & over.keys():
                own["paper"] = theirs[effect.metric] - over[effect.metric]
    spans: dict[int, tuple[float, float]] = {}
    for (_, column), own in values.items():
        low, high = spans.get(column, (0, 1e-9))
        spans[column] = min(low, *own.values()), max(high, *own.values())
    return {
        (row, column): {name: round(6 + 88 * (value - low) / (high - low), 1) for name, value in own.items()}
        for (row, column), own in values.items()
        for low, high in [spans[column]]
    }
