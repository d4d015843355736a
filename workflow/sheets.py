"""Lays out a table, and adds the jobs behind its rows to the graph."""

from pathlib import Path
from typing import Any

from superseg.pipeline.errors import InputError
from superseg.pipeline.flatten import flatten
from superseg.pipeline.sheet import TICK, Entry, Line, Sheet, Source

from .config import Config
from .data import Dataset
from .jobs import Graph
from .recipes import Recipes, Resolved, as_text
from .rows import Row, Table


def build_sheet(path: Path, table: Table, config: Config, recipes: Recipes, graph: Graph) -> Sheet:
    in_columns = {column.setting for column in table.columns.values()}
    named = any(row.name for row in table.rows)
    has_others = any(table.changes(row).keys() - in_columns for row in table.rows)
    datasets = [] if table.layer_keys else [graph.dataset(name) for name in table.datasets]
    lines: list[Line] = []
    for number, row in enumerate(table.rows, 1):
        if row.gain:
            lines.append(_gain_line(table, row, *lines[-2:]))
            continue
        source, label, changes = f"{path}: row {number}", f"{path.stem} row {number}", table.changes(row)
        resolved = [recipes.resolve(table.family, dataset, changes, source) for dataset in table.datasets]
        if table.layer_keys:
            resolved = [Resolved(resolved[0].published, resolved[0].published, [])]
            entries = [Entry(results=[graph.layer_cost(resolved[0].ours, table.layer_keys, label)])]
        else:
            entries = []
            for dataset, recipe in zip(datasets, resolved):
                results = graph.results(recipe.ours, dataset, f"{label}, {dataset.title}" if datasets[1:] else label)
                scores, trainings = [r.score for r in results], [r.train for r in results]
                entries.append(Entry(results=scores, trainings=trainings, departures=recipe.departures))

        ours, theirs = flatten(resolved[0].ours.model_dump()), flatten(resolved[0].published.model_dump())
        if unknown := sorted({*in_columns, *changes} - ours.keys()):
            raise InputError(f"{source}: {unknown[0]}: no such setting")
        others = [f"{key}={as_text(theirs[key])}" for key in changes if key not in in_columns]
        setting = [f"{name}={as_text(theirs[c.setting])}" for name, c in table.columns.items() if c.in_setting]
        cells = [_cell(theirs[c.setting], ours[c.setting], c.tick) for c in table.columns.values() if c.heading]
        line = Line(
            name=row.name or table.paper,
            setting="single_decoder_layer" if table.layer_keys else ";".join(setting + others),
            cells=[row.name or table.paper] * named + cells + [", ".join(others)] * has_others,
            reconstructed=row.reconstructed,
            entries=_with_published(entries, table, row),
        )
        lines.append(line)

    headings = [column.heading for column in table.columns.values() if column.heading]
    synthetic = Source(dataset="unstated", split="unstated", data="random features", scenes=0)
    remarks = [*dict.fromkeys(remark for dataset in datasets for remark in dataset.remarks), *table.notes]
    if any("→" in cell for line in lines for cell in line.cells):
        remarks.append("An arrow leads from the paper's setting to the scaled one that ran.")
    return Sheet(
        stem=path.stem,
        paper=table.paper,
        number=table.number,
        title=table.title,
        headings=["Method"] * named + headings + ["Other settings"] * has_others,
        metrics=table.shown_metrics,
        sources=[*map(_source, datasets)] or [synthetic],
        lines=lines,
        preset=config.preset,
        seeds=config.seeds if datasets else [],
        remarks=remarks,
    )


def released_sheet(config: Config, recipes: Recipes, graph: Graph) -> Sheet:
    """The released weights under the published settings, which no preset or override changes."""
    dataset, published = graph.dataset("scannet"), {"mAP": 56.3, "AP50": 73.9, "AP25": 82.9}
    result = graph.released(recipes.resolve("spformer", "scannet", {}, "released").published, dataset)
    entry = Entry(results=[result.score], published=published)
    return Sheet(
        stem="released",
        paper="SPFormer",
        number=2,
        title="The released weights",
        headings=["Method"],
        metrics=list(published),
        sources=[_source(dataset)],
        lines=[Line(name="SPFormer", setting="default", cells=["SPFormer"], reconstructed=False, entries=[entry])],
        preset=config.preset,
        seeds=[],
        remarks=dataset.remarks,
    )


def _source(dataset: Dataset) -> Source:
    scenes = len(dataset.splits["val"])
    return Source(dataset=dataset.title, split=dataset.split, data=dataset.description, scenes=scenes)


def _gain_line(table: Table, row: Row, before: Line, after: Line) -> Line:
    pairs = zip(before.setting.split(";"), after.setting.split(";"))
    entries = [b.model_copy(update={"baseline": a.results}) for a, b in zip(before.entries, after.entries)]
    return Line(
        name=after.name,
        setting=";".join(b if a == b else f"{b.partition('=')[0]}=gain" for a, b in pairs),
        cells=[b if a == b else "gain" for a, b in zip(before.cells, after.cells)],
        reconstructed=before.reconstructed or after.reconstructed,
        entries=_with_published(entries, table, row),
    )


def _with_published(entries: list[Entry], table: Table, row: Row) -> list[Entry]:
    values = iter(row.published)
    return [entry.model_copy(update={"published": dict(zip(table.shown_metrics, values))}) for entry in entries]


def _cell(published: Any, ours: Any, tick: bool) -> str:
    if published != ours:
        return f"{as_text(published)} → {as_text(ours)}"
    return TICK * bool(ours) if isinstance(ours, bool) or (tick and ours in (0, 1)) else as_text(ours)
