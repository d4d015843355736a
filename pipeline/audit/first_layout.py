"""The cells that version 0.2.0 gave a table and a report, so that the figures in its files can still be checked."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import orjson

from ..jobs.store import lineage
from ..report import MODELS
from ..report.summaries import ceilings
from ..scoring import METRICS
from ..tables.layout import figure_blocks
from ..tables.names import number
from ..tables.sheet import Effect, Sheet, read_sheet
from ..tables.verdicts import finding
from .results import Record


def table_cells(sheet: Sheet) -> Iterator[str]:
    """It gave every interval, whatever the number of seeds."""
    yield from (cell for block in figure_blocks(sheet) for row in block.rows for cell in row)
    for effect in sheet.effects:
        yield sheet.lines[effect.row].name if sheet.benchmark else ""
        yield from _interval(effect)
        yield from ("" if effect.detectable is None else number(effect.detectable, effect.metric), finding(effect))
    for claim, effect, direction, size in (vars(verdict).values() for verdict in sheet.verdicts):
        yield from (claim.text, number(claim.size, claim.metric, True), *_interval(effect), direction, size)


def report_cells(record: Record, store: Path) -> Iterator[str]:
    inputs = record["inputs"]
    for job in inputs["tables"]:
        yield from table_cells(read_sheet(store / job))
    scores = [orjson.loads((store / inputs[role][0] / "scores.json").read_bytes())["classes"] for role in MODELS]
    for name in (name for name, own in scores[0].items() if own["mAP"] is not None):
        yield from (name, *(f"{own[name][metric]:.1f}" for own in scores for metric in METRICS))
    records = list(lineage(store, chain(*inputs.values())).values())
    yield from (f"{share:.3f}" for _, share in ceilings(records).values())


def _interval(effect: Effect | None) -> list[str]:
    if not effect:
        return []
    shifts = [0] if effect.margin is None else [0, -effect.margin, effect.margin]
    return [number(effect.difference + shift, effect.metric, True) for shift in shifts]
