"""Writes the report."""

from datetime import date
from importlib.metadata import version
from itertools import chain
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..inference.review import OUTCOME_COLOURS
from ..jobs.store import Work, lineage, read_curve
from ..report import MODELS, opening, summaries
from ..report.failures import Failures
from ..report.plots import loss_plot
from ..report.scored import Scored
from ..report.sections import data_url, section
from ..scoring.outcomes import MIN_CONFIDENCE
from ..tables.sheet import read_sheet


def run(work: Work, preset: str, shows_scans: bool, drawn: bool = True) -> dict[str, float]:
    """The audit needs only the numbers, so for it nothing is `drawn`."""
    sheets = [read_sheet(folder) for folder in work.inputs("tables")]
    tables = [section(sheet, folder, drawn) for sheet, folder in zip(sheets, work.inputs("tables"))]
    records = list(lineage(work.store, chain(*work.job.inputs.values())).values())
    failures = Failures({title: Scored(work.inputs(role)[0]) for role, title in MODELS.items()})
    pretrainings = [record for record in records if record["stage"] == "pretrain" and drawn]
    pictures = [
        picture | {"url": data_url((folder / picture["file"]).read_bytes(), "image/jpeg")}
        for folder in (work.inputs("pictures") if drawn else [])
        for picture in orjson.loads((folder / "pictures.json").read_bytes())
    ]
    seeds = opening.seeds_of(sheets)
    pages = Environment(
        loader=PackageLoader("superseg.pipeline.report", "."), autoescape=True, undefined=StrictUndefined
    )
    page = pages.get_template("page.html").render(
        preset=preset,
        version=version("superseg"),
        date=date.fromtimestamp(max(record["finished"] for record in records)),
        ran=opening.what_ran(sheets, records, work.store),
        found=opening.what_was_found(sheets, failures),
        seeds=len(seeds),
        more_seeds=opening.more_seeds(seeds),
        target="all_tables" if any(sheet.benchmark for sheet in sheets) else "all_ablations",
        shows_scans=shows_scans,
        tables=tables,
        general=_said_of_all(tables),
        failures=failures,
        min_confidence=MIN_CONFIDENCE,
        outcome_colours=OUTCOME_COLOURS,
        ceilings=summaries.best_possible(records),
        pictures=pictures,
        pretrainings=[data_url(loss_plot(own["label"], [read_curve(work.store / own["id"])])) for own in pretrainings],
        costs=summaries.stage_costs(work.store, records),
        environment=summaries.environment(records),
    )
    (work.folder / "report.html").write_text(page, "utf-8")
    return {"tables": len(sheets)}


def _said_of_all(tables: list[dict[str, Any]]) -> list[str]:
    """The cautions that hold for every table of scores. The report gives them once."""
    each = [table["cautions"] for table in tables if table["sheet"].effects]
    return [note for note in each[0] if all(note in own for own in each)] if each else []
