"""A filled sheet as blocks of plain text, which Markdown, LaTeX and the report each mark up."""

from collections.abc import Iterator
from typing import NamedTuple

from .names import METHOD, heading, number, place, row_names
from .sheet import Effect, Line, Sheet
from .verdicts import finding, on_own_pretraining

METRICS_ACROSS = 10
COSTS = ("_ms", "_KB", "_M", "GFLOPs", "repetition_rate")  # the endings of metrics of which less is better
NOTHING = "–"


class Block(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    labels: int = 1  # the first columns, which say what a row is
    lines: tuple[int, ...] = ()  # the sheet's line behind each row
    best: frozenset[tuple[int, int]] = frozenset()  # the row and the column of each best value


def figure_blocks(sheet: Sheet, across: int = METRICS_ACROSS, bare: bool = False) -> Iterator[Block]:
    """Each has up to `across` metrics. A `bare` ablation has neither the rows' numbers nor the paper's values."""
    for source, own in enumerate(sheet.sources):
        title = place(own) if sheet.sources[1:] else ""
        for start in range(0, len(sheet.metrics), across):
            metrics = sheet.metrics[start : start + across]
            block = _benchmark(sheet, source, metrics) if sheet.benchmark else _ablation(sheet, source, metrics, bare)
            if block.rows:
                yield block._replace(title=title)


def _ablation(sheet: Sheet, source: int, metrics: list[str], bare: bool) -> Block:
    published = {metric for line in sheet.lines for metric in line.entries[source].published}
    quoted = [metric for metric in metrics if metric in published and not bare]
    numbers = [f"{row + 1} (reference)" if row == sheet.reference else str(row + 1) for row in range(len(sheet.lines))]
    if not (bare and sheet.headings):
        headings, labels = ["Row", *sheet.headings], [[own, *line.cells] for own, line in zip(numbers, sheet.lines)]
    elif sheet.headings[0] != METHOD and any(entry.reconstructed for line in sheet.lines for entry in line.entries):
        headings, labels = ["", *sheet.headings], [["", *line.cells] for line in sheet.lines]  # a column for †
    else:
        headings, labels = sheet.headings, [line.cells for line in sheet.lines]
    rows = [
        [_marked(first, line, source), *others, *_ours(line, source, metrics), *_published(line, source, quoted)]
        for (first, *others), line in zip(labels, sheet.lines)
    ]
    rivals = {row: _means(line, source) for row, line in enumerate(sheet.lines) if not line.gain}
    columns = [*headings, *map(heading, metrics), *(f"Paper {heading(metric)}" for metric in quoted)]
    return Block("", columns, rows, len(headings), tuple(range(len(rows))), _best(rivals, metrics, len(headings)))


def _benchmark(sheet: Sheet, source: int, metrics: list[str]) -> Block:
    entries = [line.entries[source] for line in sheet.lines]
    theirs = [row for row, entry in enumerate(entries) if entry.published]
    ours = [row for row, entry in enumerate(entries) if entry.figures or entry.unfinished]
    rows = [[line.name, "paper", *_published(line, source, metrics)] for line in (sheet.lines[row] for row in theirs)]
    rows += [
        [_marked(line.name, line, source), "ours", *_ours(line, source, metrics)]
        for line in (sheet.lines[row] for row in ours)
    ]
    quoted = {place: entries[row].published for place, row in enumerate(theirs)}
    measured = {place: _means(sheet.lines[row], source) for place, row in enumerate(ours, len(theirs))}
    # On other data or with another recipe, ours do not compete with the paper's.
    if all(entries[row].as_published for row in ours):
        best = _best(quoted | measured, metrics, 2)
    else:
        best = _best(quoted, metrics, 2) | _best(measured, metrics, 2)
    return Block("", [METHOD, "From", *map(heading, metrics)], rows, 2, (*theirs, *ours), best)


def _marked(label: str, line: Line, source: int) -> str:
    return f"{label} †".strip() if line.entries[source].reconstructed else label


def _means(line: Line, source: int) -> dict[str, float]:
    return {metric: figure.mean for metric, figure in line.entries[source].figures.items()}


def _best(rivals: dict[int, dict[str, float]], metrics: list[str], first_column: int) -> frozenset[tuple[int, int]]:
    """Among these rows' values, as they are printed. Where all are equal, none is the best."""
    best = set()
    for column, metric in enumerate(metrics, first_column):
        shown = {row: float(number(values[metric], metric)) for row, values in rivals.items() if metric in values}
        if len(set(shown.values())) > 1:
            top = min(shown.values()) if metric.endswith(COSTS) else max(shown.values())
            best |= {(row, column) for row, value in shown.items() if value == top}
    return frozenset(best)


def _ours(line: Line, source: int, metrics: list[str]) -> list[str]:
    entry = line.entries[source]

    def cell(metric: str) -> str:
        if not (figure := entry.figures.get(metric)):
            return next((own for own in ("failed", "paused", "pending") if own in entry.unfinished.values()), NOTHING)
        spread = "" if figure.std is None else f" ± {number(figure.std, metric)}"
        return number(figure.mean, metric, line.gain) + spread

    return list(map(cell, metrics))


def _published(line: Line, source: int, metrics: list[str]) -> list[str]:
    values = line.entries[source].published
    return [number(values[metric], metric, line.gain) if metric in values else NOTHING for metric in metrics]


def effects_by_row(sheet: Sheet) -> Iterator[tuple[str, dict[int, list[Effect]]]]:
    """For each source that has effects: a title, and each line's."""
    for source, own in enumerate(sheet.sources):
        by_row: dict[int, list[Effect]] = {}
        for effect in sheet.effects:
            if effect.source == source:
                by_row.setdefault(effect.row, []).append(effect)
        if by_row:
            over = sheet.lines[effect.over].name if sheet.benchmark else "the reference"
            yield f"Differences from {over}" + (f" ({place(own)})" if sheet.sources[1:] else ""), by_row


def effect_blocks(sheet: Sheet) -> Iterator[Block]:
    """A table with many metrics gives only its first ones here."""
    names, metrics = row_names(sheet), sheet.metrics[:3] if len(sheet.metrics) > METRICS_ACROSS else sheet.metrics
    for title, by_row in effects_by_row(sheet):
        rows = []
        for row, effects in by_row.items():
            cells = {effect.metric: f"{difference(effect)} {finding(effect)}".strip() for effect in effects}
            rows.append([names[row], *(cells.get(metric, NOTHING) for metric in metrics)])
        yield Block(title, ["Row", *map(heading, metrics)], rows, 1, tuple(by_row))


def claim_blocks(sheet: Sheet) -> Iterator[Block]:
    rows, judged = [], any(verdict.direction for verdict in sheet.verdicts)
    for claim, effect, direction, size in (vars(verdict).values() for verdict in sheet.verdicts):
        mark = " †" if sheet.is_reconstructed(claim.source, claim.row, claim.over) else ""
        if direction and on_own_pretraining(sheet, claim.source, claim.row, claim.over):
            mark += " ‡"
        where = f" ({sheet.sources[claim.source].dataset})" if sheet.sources[1:] else ""
        claimed = f"{number(claim.size, claim.metric, True)} {heading(claim.metric)}"
        rows.append([claim.text + where + mark, claimed, difference(effect) if effect else NOTHING])
        if judged:
            rows[-1] += [direction or "no verdict", size or "no verdict"]
    if rows:
        yield Block("The paper's claims", ["Claim", "Claimed", "Ours", "Direction", "Size"][: len(rows[0])], rows)


def difference(effect: Effect) -> str:
    """With its interval, unless that leaves out the noise of training: it would then pass for a finding."""
    text = number(effect.difference, effect.metric, True)
    if not finding(effect):
        return text
    assert effect.margin is not None
    low, high = (number(effect.difference + side * effect.margin, effect.metric, True) for side in (-1, 1))
    return f"{text} [{low}, {high}]"
