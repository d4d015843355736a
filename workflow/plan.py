"""Everything that the Snakemake rules ask of a configuration."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import orjson

from superseg.pipeline.errors import InputError
from superseg.pipeline.sheet import Sheet
from superseg.pipeline.store import DONE, RECORD

from .config import HERE, Config, DatasetName, Family, Preset, read_yaml, validated
from .data import NotConfigured
from .jobs import Graph
from .publishing import View
from .recipes import Recipes, method
from .rows import Table
from .scheduling import STAGES
from .sheets import build_sheet, released_sheet

RESULTS = Path("results")
STORE = RESULTS / "store"


class Plan:
    def __init__(self, values: dict[str, Any]) -> None:
        self.config = validated(Config, values, "config")
        self.preset = read_yaml(Preset, HERE / "presets" / f"{self.config.preset}.yaml")
        self.recipes = Recipes(self.preset, self.config.overrides, bool(self.config.checkpoints.sstnet))
        self.graph = Graph(self.config, self.preset, STORE)
        self.folder = RESULTS / self.config.preset
        self.models: dict[str, View] = {}
        self.tables: dict[str, View] = {}
        self.unavailable: dict[str, str] = {}  # targets whose input is not configured, and what to do

        for family in get_args(Family):
            for dataset in get_args(DatasetName):
                self.recipes.resolve(family, dataset, {}, "config: overrides")
            for name, changes in method(family).models.items():
                with self._needing_data(name):
                    self.models[name] = self._model(name, family, changes)
        built_in = sorted(HERE.glob("tables/*.yaml"), key=lambda path: ("spformer" not in path.stem, path))
        for name, path in {path.stem: path for path in (*built_in, *self.config.tables)}.items():
            with self._needing_data(name):
                self.tables[name] = self._table(path)

        self.audits: dict[str, View] = {}
        with self._needing_data("released"):
            self.audits["released"] = self._published(released_sheet(self.config, self.recipes, self.graph))

        if not (trials := self.graph.trials):
            raise InputError(next(iter(self.unavailable.values())))
        settings = {"labels": [self.graph.jobs[t].label for t in trials], "runs": [len(t) for t in trials.values()]}
        self.costs = self.graph.add("costs", self.config.preset, settings, trials=list(trials))
        self.preflight = View(STORE, self.folder, [f"{self.costs}/preflight.md"])

    @contextmanager
    def _needing_data(self, target: str) -> Iterator[None]:
        try:
            yield
        except NotConfigured as error:
            self.unavailable[target] = str(error)

    def _model(self, name: str, family: Family, changes: dict[str, Any]) -> View:
        recipe = self.recipes.resolve(family, "scannet", changes, name).ours
        first = self.graph.results(recipe, self.graph.dataset("scannet"), name)[0]
        files = [f"{first.train}/model.safetensors", f"{first.predict}/inference.json", f"{first.score}/scores.json"]
        return View(STORE, self.folder / "models" / name, files)

    def _table(self, path: Path) -> View:
        if not re.fullmatch(r"[A-Za-z]\w*", path.stem, re.ASCII):
            raise InputError(f"{path}: a table's file name is its target, so use letters, digits and _")
        if path.stem in (*self.models, *self.unavailable, *STAGES, "preflight", "released", "all_ablations"):
            raise InputError(f"{path}: a table's file name is its target, and {path.stem} is taken")
        return self._published(build_sheet(path, read_yaml(Table, path), self.config, self.recipes, self.graph))

    def _published(self, sheet: Sheet) -> View:
        entries = [entry for line in sheet.lines for entry in line.entries]
        results = list(dict.fromkeys(job for entry in entries for job in entry.results))
        trainings = list(dict.fromkeys(job for entry in entries for job in entry.trainings))
        job = self.graph.add("table", sheet.stem, {"sheet": sheet}, results=results, trainings=trainings)
        return View(STORE, self.folder / "tables", [f"{job}/{sheet.stem}.{kind}" for kind in ("md", "csv", "tex")])

    @property
    def ablations(self) -> list[str]:
        return [target for target in (*self.tables, *self.models, *self.unavailable) if target != "released"]

    def outputs(self, targets: list[str]) -> list[str]:
        """The files of these tables and models."""
        views = self.tables | self.models
        for target in targets:
            if target in self.unavailable:
                raise InputError(f"{target}: {self.unavailable[target]} These can run without it: {' '.join(views)}")
        return [path for target in targets for path in views[target].outputs]

    def needs(self, job: str) -> list[str]:
        """The markers that a job waits for. A finished job needs nothing, even if its inputs were deleted."""
        if (STORE / job / RECORD).exists():
            return []
        planned = self.graph.jobs[job]
        gate = [self.costs] if self.preset.preflight_first and planned.stage in ("pretrain", "train") else []
        return [str(STORE / name / DONE) for names in (*planned.inputs.values(), gate) for name in names]

    def describe(self, job: str) -> str:
        return orjson.dumps(asdict(self.graph.jobs[job])).decode()
