"""A filled sheet as blocks of plain text, which Markdown, LaTeX and the report each mark up."""

from collections.abc import Iterator
from typing import NamedTuple

from .sheet import Effect, Entry, Line, Sheet, Source
from .statistics import MIN_ROOMS
from .verdicts import finding, on_own_pretraining

HEADINGS = {
    "coverage_rate": "CR", "repetition_rate": "RR", "memory_KB": "Memory (KB)", "time_ms": "Time (ms)",
    "superpoint_extraction_cpu_ms": "Superpoints (ms)", "backbone_ms": "Backbone (ms)",
    "superpoint_pooling_ms": "Pooling (ms)", "query_decoder_ms": "Decoder (ms)", "total_ms": "Total (ms)",
    "params_M": "Parameters (M)",
}  # fmt: skip
SPLITS = {
    "val": "validation set", "test": "hidden test set", "6fold": "six folds, averaged",
    "6fold_pooled": "six folds, pooled",
}  # fmt: skip
METRICS_ACROSS = 10


class Block(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]


def caption(sheet: Sheet) -> str:
    data = " and ".join(dict.fromkeys(source.data for source in sheet.sources if source.split != "test"))
    text = f"{sheet.title}, on {data}"
    return f"{name_of(sheet)}: {text}" if sheet.paper or sheet.number else text


def name_of(sheet: Sheet) -> str:
    return f"{sheet.paper} Table {sheet.number}".strip() if sheet.number else sheet.paper or sheet.title


def heading(metric: str) -> str:
    return HEADINGS.get(metric, metric.removeprefix("AP_").replace("_", " "))


def place(source: Source) -> str:
    split = source.split.replace("area", "Area ").replace("fold_pooled", " folds, pooled")
    return f"{source.dataset}, {SPLITS.get(source.split, split)}"


def figure_blocks(sheet: Sheet) -> Iterator[Block]:
    for number, source in enumerate(sheet.sources):
        title = place(source) if sheet.sources[1:] else ""
        for start in range(0, len(sheet.metrics), METRICS_ACROSS):
            lay_out = _benchmark if sheet.benchmark else _ablation
            yield Block(title, *lay_out(sheet, number, sheet.metrics[start : start + METRICS_ACROSS]))


def _ablation(sheet: Sheet, source: int, metrics: list[str]) -> tuple[list[str], list[list[str]]]:
    quoted = [metric for metric in metrics if any(metric in line.entries[source].published for line in sheet.lines)]
    rows = [
        [str(number), *line.cells, *_ours(line, source, metrics), *_published(line, source, quoted)]
        for number, line in enumerate(sheet.lines, 1)
    ]
    return ["Row", *sheet.headings, *map(heading, metrics), *(f"Paper {heading(metric)}" for metric in quoted)], rows


def _benchmark(sheet: Sheet, source: int, metrics: list[str]) -> tuple[list[str], list[list[str]]]:
    pairs = [(line, line.entries[source]) for line in sheet.lines]
    theirs = [[line.name, "paper", *_published(line, source, metrics)] for line, entry in pairs if entry.published]
    ours = [[line.name, "ours", *_ours(line, source, metrics)] for line, e in pairs if e.figures or e.unfinished]
    return ["Method", "From", *map(heading, metrics)], theirs + ours


def _ours(line: Line, source: int, metrics: list[str]) -> list[str]:
    entry = line.entries[source]

    def cell(metric: str) -> str:
        if not (figure := entry.figures.get(metric)):
            return next((state for state in ("failed", "paused", "pending") if state in entry.unfinished.values()), "–")
        spread = "" if figure.std is None else f" ± {_number(figure.std, metric)}"
        return _number(figure.mean, metric, line.gain) + spread

    first, *others = map(cell, metrics)
    return [f"† {first}" if line.reconstructed else first, *others]


def _published(line: Line, source: int, metrics: list[str]) -> list[str]:
    values = line.entries[source].published
    return [_number(values[metric], metric, line.gain) if metric in values else "–" for metric in metrics]


def _number(value: float, metric: str, signed: bool = False) -> str:
    digits = 2 if metric.endswith("_rate") or metric in ("memory_KB", "GFLOPs", "time_ms") else 1
    return f"{value:+z.{digits}f}" if signed else f"{value:z.{digits}f}"


def row_name(sheet: Sheet, row: int) -> str:
    return sheet.lines[row].name if sheet.benchmark else f"row {row + 1}"


def effect_blocks(sheet: Sheet) -> Iterator[Block]:
    for number, source in enumerate(sheet.sources):
        if not (effects := [effect for effect in sheet.effects if effect.source == number]):
            continue
        title = f"Differences from {row_name(sheet, effects[0].over)}"
        if len(sheet.sources) > 1:
            title += f" ({place(source)})"
        rows = [
            [row_name(sheet, e.row), heading(e.metric), _interval(e), _detectable(e), finding(e) or "–"]
            for e in effects
        ]
        yield Block(title, ["Row", "Metric", "Difference [95% interval]", "Detectable", "On this data"], rows)
    rows = []
    for claim, effect, direction, size in (vars(verdict).values() for verdict in sheet.verdicts):
        mark = " †" if sheet.lines[claim.row].reconstructed or sheet.lines[claim.over].reconstructed else ""
        if direction and on_own_pretraining(sheet, claim.source, claim.row, claim.over):
            mark += " ‡"
        where = f" ({sheet.sources[claim.source].dataset})" if sheet.sources[1:] else ""
        claimed = f"{_number(claim.size, claim.metric, True)} {heading(claim.metric)}"
        measured = _interval(effect) if effect else "–"
        rows.append([claim.text + where + mark, claimed, measured, direction or "no verdict", size or "no verdict"])
    if rows:
        yield Block("The paper's claims", ["Claim", "Claimed", "Ours [95% interval]", "Direction", "Size"], rows)


def _interval(effect: Effect) -> str:
    text = _number(effect.difference, effect.metric, True)
    if effect.margin is None:
        return text
    low, high = (_number(effect.difference + side * effect.margin, effect.metric, True) for side in (-1, 1))
    return f"{text} [{low}, {high}]"


def _detectable(effect: Effect) -> str:
    return "–" if effect.detectable is None else _number(effect.detectable, effect.metric)


def notes(sheet: Sheet) -> list[str]:
    counts = " and ".join(dict.fromkeys(str(source.scenes) for source in sheet.sources if source.scenes))
    spread = "± is the standard deviation over seeds" if sheet.seeds[1:] else "one seed does not show training noise"
    seeds = f" Seeds: {', '.join(map(str, sheet.seeds))}; {spread}." if sheet.seeds else ""
    scenes = f" Scenes scored: {counts}." if counts else ""
    found = [f"Preset: {sheet.preset}.{scenes}{seeds}", *sheet.remarks]
    if any(line.reconstructed for line in sheet.lines):
        found.append("† Reconstructed: never released, so its figures and verdicts speak of our reading of the paper.")
    if any(
        v.direction and on_own_pretraining(sheet, v.claim.source, v.claim.row, v.claim.over) for v in sheet.verdicts
    ):
        found.append(
            "‡ Our pretraining replaced the weights that the paper started from, so this verdict is on that variant."
        )
    if sheet.kept:
        found.append(f"{len(sheet.kept)} of the trainings were kept from earlier code, at the user's choice.")
    if sheet.effects:
        found.append("Detectable is the smallest true difference that this run would find four times in five.")
    if any(effect.margin is None for effect in sheet.effects):
        found.append(f"A difference that rests on fewer than {MIN_ROOMS} rooms gets no interval.")
    if any(effect.seeds < 2 for effect in sheet.effects):
        found.append("With one seed, an interval leaves out training noise, and there is no verdict.")
    if any(not sheet.lines[claim.row].entries[claim.source].as_published for claim in sheet.claims):
        found.append("Only the paper preset, unchanged and on the full data, gives verdicts on the paper.")
    return found + _row_notes(sheet)


def _row_notes(sheet: Sheet) -> list[str]:
    entries: list[tuple[str, Entry]] = [
        (row_name(sheet, row) + ("" if source.dataset == sheet.sources[0].dataset else f" on {source.dataset}"), entry)
        for row, line in enumerate(sheet.lines)
        for source, entry in zip(sheet.sources, line.entries)
        if entry.results or entry.unfinished
    ]
    common = [d for d in entries[0][1].departures if all(d in entry.departures for _, entry in entries)]
    names: dict[str, dict[str, None]] = {}
    for name, entry in entries:
        states = [f"seed {seed} {state}" for seed, state in entry.unfinished.items()]
        if own := "; ".join(states + [departure for departure in entry.departures if departure not in common]):
            names.setdefault(own, {})[name] = None
    others = [f"Also in {', '.join(rows)}: {own}." for own, rows in names.items()]
    return [f"Departures from the published recipe: {'; '.join(common) or 'none'}.", *others]
