"""Everything that the Snakemake rules ask of a configuration."""

import re
from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, get_args

import orjson

from superseg.pipeline.errors import InputError
from superseg.pipeline.io.files import value_hash
from superseg.pipeline.jobs.store import DONE
from superseg.pipeline.settings import Recipe
from superseg.pipeline.stages import STAGES
from superseg.pipeline.tables.sheet import Sheet

from ..config import HERE, Config, DatasetName, Family, Preset, read_yaml, validated
from ..inputs.locations import NotConfigured
from ..runtime.publish import View
from ..runtime.resources import priorities
from ..schema.recipes import Recipes, method
from ..schema.table import Table
from .code_changes import CodeChanges
from .graph import Graph
from .model_jobs import Jobs, Result
from .progress import so_far
from .table_jobs import SheetBuilder, released_sheet

RESULTS = Path("results")
STORE = RESULTS / "store"
MODELS = {name: (family, changes) for family in get_args(Family) for name, changes in method(family).models.items()}
OTHER_TARGETS = (
    "all", "all_ablations", "all_tables", "tables_so_far", "preflight", "released", "submission", "submission_val",
    "ablations_report", "full_report",
)  # fmt: skip


class Plan:
    def __init__(self, values: dict[str, Any]) -> None:
        self.values = deepcopy(values)
        config = self.config = validated(Config, values, "config")
        self.preset = read_yaml(Preset, HERE / "presets" / f"{config.preset}.yaml")
        self.recipes = Recipes(self.preset, config.overrides, bool(config.checkpoints.sstnet))
        self.code_changes = CodeChanges(STORE, config.code_change, config.retrain)
        self.graph = Graph(STORE, self.code_changes if self.preset.guards_trainings else None)
        self.jobs = Jobs(config, self.preset, self.graph)
        self.views: dict[str, View] = {}  # by target
        self.sheets: dict[str, Sheet] = {}
        self.unavailable: dict[str, str] = {}  # targets whose input is not configured, and what to do

        for family in get_args(Family):
            for dataset in get_args(DatasetName):
                self.recipes.resolve(family, dataset, {}, "config: overrides")
        for name in MODELS:
            self._offer(name, partial(self._model, name))
        built_in = sorted(HERE.glob("tables/*.yaml"), key=lambda path: ("spformer" not in path.stem, path))
        tables = {path.stem: (path, _read_table(path)) for path in (*built_in, *config.tables)}
        for name in sorted(tables, key=lambda name: tables[name][1].benchmark):  # Shared jobs take the first's label.
            self._offer(name, partial(self._table, *tables[name]))
        if not self.jobs.datasets:
            raise InputError("\n\n".join(dict.fromkeys(self.unavailable.values())))

        ablations = [name for name, (_, table) in tables.items() if not table.benchmark]
        self._offer("released", lambda: self._files_of(released_sheet(self.recipes, self.jobs)))
        self._offer("submission", partial(self._submission, "test"))
        self._offer("submission_val", partial(self._submission, "val"))
        self._offer("ablations_report", partial(self._report, "report.html", ablations))
        self._offer("full_report", partial(self._report, "full_report.html", list(tables)))
        self._offer("preflight", self._preflight)
        submission = [] if config.data.scannet.test == [] or not config.data.rooms.test else ["submission"]
        self.groups = {"all_ablations": [*ablations, *MODELS, "ablations_report"]}
        self.groups["all_tables"] = [*tables, *MODELS, *submission, "ablations_report", "full_report"]
        # With the kept trainings in it, a new choice starts a run, which remembers it.
        self.digest = value_hash([{target: view.files for target, view in self.views.items()}, self.graph.kept])
        self.views = {target: replace(view, plan=self.digest) for target, view in self.views.items()}

    def _offer(self, target: str, files: Callable[[], dict[str, str]]) -> None:
        try:
            self.views[target] = self._view(target, files())
        except NotConfigured as error:
            self.unavailable[target] = str(error)

    def _view(self, target: str, files: dict[str, str]) -> View:
        return View(target, str(STORE), str(RESULTS / self.config.preset), files)

    def _reference(self, name: str, kind: DatasetName | None = None) -> tuple[Recipe, Result]:
        """A method's reference model, with the first seed."""
        (family, changes), kind = MODELS[name], kind or ("own" if self.config.data.own else "scannet")
        recipe = self.recipes.resolve(family, kind, changes, name).ours
        return recipe, self.jobs.results(recipe, self.jobs.dataset(kind), name, True)[self.config.seeds[0]]

    def _model(self, name: str) -> dict[str, str]:
        result = self._reference(name)[1]
        jobs = {"model.safetensors": result.train, "inference.json": result.predict, "scores.json": result.score}
        return {f"models/{name}/{file}": f"{job}/{file}" for file, job in jobs.items()}

    def _table(self, path: Path, table: Table) -> dict[str, str]:
        sheet = self.sheets[path.stem] = SheetBuilder(path, table, self.recipes, self.jobs).build()
        return self._files_of(sheet)

    def _files_of(self, sheet: Sheet) -> dict[str, str]:
        entries, stem = [entry for line in sheet.lines for entry in line.entries], sheet.stem
        results = list(dict.fromkeys(job for entry in entries for jobs in entry.results.values() for job in jobs))
        trainings = list(dict.fromkeys(job for entry in entries for job in entry.trainings))
        job = self.graph.add("table", stem, {"sheet": sheet}, results=results, trainings=trainings)
        files = {f"tables/{stem}.{kind}": f"{job}/{stem}.{kind}" for kind in ("md", "csv", "tex")}
        return files | {f"effects/{stem}.csv": f"{job}/{stem}_effects.csv"}

    def _submission(self, split: str) -> dict[str, str]:
        recipe, result = self._reference("spformer", "scannet")
        if not (dataset := self.jobs.dataset("scannet_test" if split == "test" else "scannet")).scored:
            raise NotConfigured("No test scans are listed.")
        job = self.jobs.submission(result.train, recipe, dataset, f"spformer_{split}")
        return {f"submission/{n}.zip": f"{job}/{n}.zip" for n in (f"spformer_{split}", *["truth"] * (split == "val"))}

    def _report(self, file: str, names: list[str]) -> dict[str, str]:
        """Of those tables whose data is set."""
        tables = [self.views[name].jobs[0] for name in names if name in self.views]
        results, pictures = {name: self._reference(name)[1] for name in MODELS}, []
        if self.preset.generated_data or self.config.report.show_scans:
            inputs = {name: [result.predict] for name, result in results.items()}
            inputs |= self.graph.jobs[results["spformer"].predict].inputs
            pictures = [self.graph.add("pictures", "reference models", {}, None, **inputs)]
        settings = {"preset": self.config.preset, "shows_scans": bool(pictures) and not self.preset.generated_data}
        scores = {name: [result.score] for name, result in results.items()}
        used = self.graph.ancestors([*tables, *(result.score for result in results.values())])
        ceilings = [
            name for name, job in self.graph.jobs.items() if job.stage == "ceiling" and job.inputs["scenes"][0] in used
        ]
        job = self.graph.add(
            "report", file, settings, None, tables=tables, pictures=pictures, ceilings=ceilings, **scores
        )
        return {file: f"{job}/report.html"}

    def _preflight(self) -> dict[str, str]:
        if not (runs := Counter(self.jobs.trials.values())):
            raise NotConfigured("No table has all the data that it needs.")
        settings = {"labels": [self.graph.jobs[trial].label for trial in runs], "runs": list(runs.values())}
        return {
            "preflight.md": f"{self.graph.add('costs', self.config.preset, settings, trials=list(runs))}/preflight.md"
        }

    @cached_property
    def views_so_far(self) -> list[View]:
        """Of the ablations, and of the other tables that have a result."""
        sheets = (so_far(sheet, self.graph) for sheet in self.sheets.values())
        begun = (s for s in sheets if not s.benchmark or any(e.results for line in s.lines for e in line.entries))
        return [self._view(sheet.stem, self._files_of(sheet)) for sheet in begun]

    @cached_property
    def priorities(self) -> dict[str, float]:
        return priorities(self.graph, self.jobs.ranks)

    def views_of(self, target: str) -> list[View]:
        names = self.groups.get(target, [target])
        if unknown := [name for name in names if name not in self.views | self.unavailable]:
            raise InputError(f"{unknown[0]} is not one of the targets: {' '.join([*self.groups, *self.views])}")
        if reasons := dict.fromkeys(self.unavailable[name] for name in names if name in self.unavailable):
            raise InputError("\n\n".join([*reasons, f"These can run without it: {' '.join(self.views)}"]))
        return [self.views[name] for name in names]

    def outputs(self, target: str) -> list[str]:
        return [path for view in self.views_of(target) for path in view.outputs]

    def summary(self, targets: list[str]) -> str:
        """The targets' tables, without their effects and claims, and where their other files are."""
        known = [view for target in targets if target in self.views | self.groups for view in self.views_of(target)]
        files = [Path(view.outputs[0]) for view in (self.views_so_far if "tables_so_far" in targets else known)]
        tables = (
            path.read_text("utf-8").partition("\n**Differences")[0]
            for path in files
            if path.suffix == ".md" and path.exists()
        )
        return "\n".join([*tables, *(f"Wrote {path}" for path in files if path.suffix != ".md")])

    def needs(self, job: str) -> list[str]:
        """The markers that a job waits for. A finished job needs nothing, even if its inputs were deleted."""
        if self.graph.finished(job):
            return []
        trial = [self.jobs.trials[job]] if self.preset.preflight_first and job in self.jobs.trials else []
        check = [self.jobs.checks[job]] if job in self.jobs.checks else []
        # A finished input is not waited for either, since a table of what has finished may be built beside a run.
        waited = [name for name in (*self.graph.inputs(job), *trial, *check) if not self.graph.finished(name)]
        return [str(STORE / name / DONE) for name in waited]

    def describe(self, job: str) -> str:
        jobs = [self.graph.jobs[name] for name in (job, *self.graph.followers.get(job, []))]
        if STAGES[jobs[0].stage].trains and (stopped := self.graph.continues(job)):
            jobs[0] = replace(jobs[0], paths={"continues": stopped})
        return orjson.dumps([asdict(job) for job in jobs]).decode()

    def check_code_change(self) -> None:
        self.code_changes.check([job.label for job in self.graph.jobs.values() if STAGES[job.stage].trains])


def _read_table(path: Path) -> Table:
    if not re.fullmatch(r"[A-Za-z]\w*", path.stem, re.ASCII):
        raise InputError(f"{path}: a table's file name is its target, so use letters, digits and _")
    if path.stem in (*MODELS, *STAGES, *OTHER_TARGETS):
        raise InputError(f"{path}: a table's file name is its target, and {path.stem} is taken")
    return read_yaml(Table, path)
