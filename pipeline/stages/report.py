"""Writes the report."""

from base64 import b64encode
from itertools import chain
from pathlib import Path
from typing import Any

import orjson
from jinja2 import Environment, StrictUndefined

from ..jobs.store import Work, lineage, read_curve
from ..report import MODELS, summaries
from ..report.plots import curves_plot, effects_plot
from ..tables import layout
from ..tables.sheet import Sheet

PAGE = Path(summaries.__file__).with_name("page.html")


def run(work: Work, preset: str, shows_scans: bool, drawn: bool = True) -> dict[str, float]:
    """The audit needs only the numbers, so for it nothing is `drawn`."""
    sheets = [Sheet(**_json(folder / "sheet.json")) for folder in work.inputs("tables")]
    records = list(lineage(work.store, chain(*work.job.inputs.values())).values())
    pretrainings = [(r["label"], read_curve(work.store / r["id"])) for r in records if r["stage"] == "pretrain"]
    scores = {title: _json(work.inputs(role)[0] / "scores.json") for role, title in MODELS.items()}
    pictures = [
        picture | {"url": _data_url((folder / picture["file"]).read_bytes(), "jpeg")}
        for folder in (work.inputs("pictures") if drawn else [])
        for picture in _json(folder / "pictures.json")
    ]
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(PAGE.read_text("utf-8"))
    page = template.render(
        preset=preset,
        shows_scans=shows_scans,
        generated=any(record["stage"] == "generate" for record in records),
        verdicts=summaries.verdict_counts(sheets),
        tables=[_section(sheet, work.store, drawn) for sheet in sheets],
        pretrainings=drawn and pretrainings and _data_url(curves_plot(pretrainings)),
        classes=summaries.class_scores(scores),
        ceilings=summaries.ceilings(records),
        pictures=pictures,
        costs=summaries.stage_costs(work.store, records),
        environment=summaries.environment(records),
    )
    (work.folder / "report.html").write_text(page, "utf-8")
    return {"tables": len(sheets)}


def _section(sheet: Sheet, store: Path, drawn: bool) -> dict[str, Any]:
    names: dict[str, str] = {}  # by training, its first row
    for row, line in enumerate(sheet.lines):
        for source, entry in zip(sheet.sources, line.entries):
            where = "" if source.dataset == sheet.sources[0].dataset else f", {source.dataset}"
            names = dict.fromkeys(entry.trainings, layout.row_name(sheet, row) + where) | names
    curves = sorted(((name, read_curve(store / job)) for job, name in names.items()), key=lambda curve: curve[0])
    curves = [(name, points) for name, points in curves if points]  # A model from outside has none.
    return {
        "id": sheet.stem,
        "name": layout.name_of(sheet).replace(" Table ", " "),
        "caption": layout.caption(sheet),
        "figures": list(layout.figure_blocks(sheet)),
        "notes": layout.notes(sheet),
        "effects": list(layout.effect_blocks(sheet)),
        "one_seed": not sheet.seeds[1:],
        "plot": drawn and sheet.effects and _data_url(effects_plot(sheet)),
        "curves": drawn and curves and _data_url(curves_plot(curves)),
    }


def _json(path: Path) -> Any:
    return orjson.loads(path.read_bytes())


def _data_url(image: bytes, kind: str = "svg+xml") -> str:
    return f"data:image/{kind};base64,{b64encode(image).decode()}"
