"""Everything that the Snakemake rules ask of a configuration."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import orjson

from superseg.pipeline.errors import InputError
from superseg.pipeline.rendering import Sheet
from superseg.pipeline.store import DONE, RECORD

from .config import HERE, Config, Preset, read_yaml, validated
from .data import find_dataset
from .jobs import Graph
from .publishing import View
from .rows import METRICS, Recipes, Table

RESULTS = Path("results")
STORE = RESULTS / "store"


class Plan:
    def __init__(self, values: dict[str, Any]) -> None:
        self.config = validated(Config, values, "config")
        self.preset = read_yaml(Preset, HERE / "presets" / f"{self.config.preset}.yaml")
        self.recipes = Recipes(self.preset, self.config.overrides)
        reference = self.recipes.resolve({}, "config: overrides")
        self.graph = Graph(find_dataset(self.config, self.preset, STORE), self.config.data.rooms)
        self.folder = RESULTS / self.config.preset

        first, *_ = [self.graph.result(reference, s, self._label("SPFormer", s)) for s in self.config.seeds]
        files = {f"{first.train}/model.safetensors", f"{first.predict}/inference.json", f"{first.score}/scores.json"}
        self.models = {"spformer": View(STORE, self.folder / "models" / "spformer", sorted(files))}
        paths = [*sorted((HERE / "tables").glob("*.yaml")), *self.config.tables]
        self.tables = {path.stem: self._table(path) for path in {path.stem: path for path in paths}.values()}

        trials = self.graph.trials
        settings = {"labels": [self.graph.jobs[t].label for t in trials], "runs": [len(t) for t in trials.values()]}
        self.costs = self.graph.add("costs", self.config.preset, settings, trials=list(trials))
        self.preflight = View(STORE, self.folder, [f"{self.costs}/preflight.md"])

    def _label(self, name: str, seed: int) -> str:
        return f"{name}, seed {seed}" if self.config.seeds[1:] else name

    def _table(self, path: Path) -> View:
        if not re.fullmatch(r"[A-Za-z]\w*", path.stem, re.ASCII):
            raise InputError(f"{path}: a table's file name is its target, so use letters, digits and _")
        table, lines, inputs = read_yaml(Table, path), [], {}
        for number, row in enumerate(table.rows, 1):
            recipe, line = self.recipes.line(table, row, f"{path}: row {number}")
            label = f"{path.stem} row {number}"
            results = [self.graph.result(recipe, seed, self._label(label, seed)) for seed in self.config.seeds]
            inputs[f"row_{number}"] = [result.score for result in results]
            inputs[f"training_{number}"] = [result.train for result in results]
            lines.append(line)
        dataset, headings = self.graph.dataset, [column.heading for column in table.columns.values()]
        scaled = any("→" in cell for line in lines for cell in line.cells)
        sheet = Sheet(
            stem=path.stem,
            paper=table.paper,
            number=table.number,
            title=table.title,
            headings=headings + ["Variant"] * (len(lines[0].cells) - len(headings)),
            metrics=list(METRICS),
            lines=lines,
            dataset="ScanNetV2",
            split="val",
            preset=self.config.preset,
            data=dataset.description,
            scenes=len(dataset.splits["val"]),
            seeds=self.config.seeds,
            remarks=dataset.remarks + ["An arrow leads from the paper's setting to the scaled one that ran."] * scaled,
        )
        job = self.graph.add("table", path.stem, {"sheet": sheet}, **inputs)
        return View(STORE, self.folder / "tables", [f"{job}/{path.stem}.{kind}" for kind in ("md", "csv", "tex")])

    def needs(self, job: str) -> list[str]:
        """The markers that a job waits for. A finished job needs nothing, even if its inputs were deleted."""
        if (STORE / job / RECORD).exists():
            return []
        planned = self.graph.jobs[job]
        gate = [self.costs] if self.preset.preflight_first and planned.stage in ("pretrain", "train") else []
        return [str(STORE / name / DONE) for names in (*planned.inputs.values(), gate) for name in names]

    def describe(self, job: str) -> str:
        return orjson.dumps(asdict(self.graph.jobs[job])).decode()
