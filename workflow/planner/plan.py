"""Everything that the Snakemake rules ask of a configuration."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import orjson

from superseg.pipeline.checkpoints.catalogue import SHIPPED
from superseg.pipeline.datasets.kinds import DATASETS
from superseg.pipeline.errors import InputError
from superseg.pipeline.inference.model_folder import dataset_with
from superseg.pipeline.io.files import value_hash
from superseg.pipeline.stages import STAGES
from superseg.pipeline.tables.sheet import Sheet
from superseg.pipeline.training.recipe import Recipe

from ..config import HERE, TARGET_NAME, Preset, read_config
from ..inputs.locations import NotConfigured
from ..inputs.models import find_model
from ..runtime.publish import Publication
from ..runtime.resources import priorities
from ..schema.recipes import ROOMS, Recipes, reference_methods
from ..schema.table import Table
from ..schema.validation import read_yaml
from .code_changes import CodeChanges
from .graph import Graph
from .model_jobs import ModelJobs, Result
from .progress import finished_part
from .released import released_sheet
from .table_jobs import SheetBuilder

RESULTS = Path("results")
OTHER_TARGETS = (
    "all", "all_ablations", "all_tables", "tables_so_far", "preflight", "released", "submission", "submission_val",
    "ablations_report", "full_report",
)  # fmt: skip


class Plan:
    def __init__(self, values: dict[str, Any], results: Path = RESULTS) -> None:
        self.values = deepcopy(values)
        self.results, self.store = results, results / "store"
        config = self.config = read_config(values)
        self.preset = read_yaml(Preset, HERE / "presets" / f"{config.preset}.yaml")
        self.code_changes = CodeChanges(self.store, config.code_change, config.retrain)
        self.graph = Graph(self.store, self.code_changes if self.preset.guards_trainings else None)
        self.jobs = ModelJobs(config, self.preset, self.graph)
        self.recipes = Recipes(self.preset, config.overrides, bool(config.checkpoints.sstnet), self.jobs.find_model)
        self.references = reference_methods()
        self.methods = self.references | config.methods | {"rooms": ROOMS}
        self.publications: dict[str, Publication] = {}  # by target
        self.models: dict[str, Result] = {}  # by method
        self.sheets: dict[str, Sheet] = {}
        self.unavailable: dict[str, str] = {}  # targets whose input is not configured, and what to do

        self._check_settings()
        built_in = sorted(HERE.glob("tables/*.yaml"), key=lambda path: ("spformer" not in path.stem, path))
        tables = {path.stem: (path, self._read_table(path)) for path in (*built_in, *config.tables)}
        # A job that several targets share is labelled by the first.
        for name in (methods := [*self.references, *config.methods]):
            self._offer(name, partial(self._model, name))
        for name in sorted(tables, key=lambda name: tables[name][1].benchmark):
            self._offer(name, partial(self._table, *tables[name]))
        if not self.jobs.datasets:
            raise InputError("\n\n".join(dict.fromkeys(self.unavailable.values())))
        ablations = [name for name, (_, table) in tables.items() if not table.benchmark]
        self._offer("released", self._released)
        self._offer("submission", partial(self._submission, "test"))
        self._offer("submission_val", partial(self._submission, "val"))
        self._offer("ablations_report", partial(self._report, "report.html", ablations))
        self._offer("full_report", partial(self._report, "full_report.html", list(tables)))
        self._offer("preflight", self._preflight)
        self._offer("rooms", self._rooms)  # It comes last, since it is no part of a study's cost.
        submission = [] if config.data.scannet.test == [] or not config.data.rooms.test else ["submission"]
        self.groups = {
            "all_ablations": [*ablations, *methods, "ablations_report"],
            "all_tables": [*tables, *methods, *submission, "ablations_report", "full_report"],
        }
        # With the kept trainings in it, a new choice starts a run, which remembers it.
        self.digest = value_hash([{target: own.files for target, own in self.publications.items()}, self.graph.kept])
        self.publications = {target: replace(own, plan=self.digest) for target, own in self.publications.items()}

    def _check_settings(self) -> None:
        for family in dict.fromkeys(method.family for method in self.references.values()):
            for dataset in DATASETS:
                with suppress(NotConfigured):
                    self.recipes.resolve(family, dataset, {}, "config: overrides")
        for name, method in self.config.methods.items():
            if name in (*self.references, "rooms", *STAGES, *OTHER_TARGETS):
                raise InputError(f"config: methods: a method's name is its target, and {name} is taken")
            if method.dataset and method.dataset not in DATASETS:
                raise InputError(f"config: methods.{name}.dataset: it is not one of {', '.join(DATASETS)}")

    def _read_table(self, path: Path) -> Table:
        if not re.fullmatch(TARGET_NAME, path.stem):
            raise InputError(f"{path}: a table's file name is its target, so use letters, digits and _")
        if path.stem in (*self.methods, *STAGES, *OTHER_TARGETS):
            raise InputError(f"{path}: a table's file name is its target, and {path.stem} is taken")
        return read_yaml(Table, path)

    def _offer(self, target: str, files: Callable[[], dict[str, str]]) -> None:
        try:
            self.publications[target] = self._publication(target, files())
        except NotConfigured as error:
            self.unavailable[target] = str(error)

    def _publication(self, target: str, files: dict[str, str]) -> Publication:
        return Publication(target, str(self.store), str(self.results / self.config.preset), files)

    def _reference(self, name: str, kind: str | None = None) -> tuple[Recipe, Result]:
        """A method's model, with the first seed."""
        method = self.methods[name]
        kind = kind or method.dataset or ("own" if self.config.data.own else "scannet")
        recipe = self.recipes.resolve(method.family, kind, method.set, f"config: methods.{name}").ours
        if Path(recipe.training.start).resolve() == (self.results / self.config.preset / "models" / name).resolve():
            raise InputError(f"config: {name} cannot start from its own folder. Set training.start in a new method.")
        return recipe, self.jobs.results(recipe, self.jobs.dataset(kind), name, True)[self.config.seeds[0]]

    def _model(self, name: str) -> dict[str, str]:
        self.models[name] = self._reference(name)[1]
        return self.models[name].files(name)

    def _rooms(self) -> dict[str, str]:
        """Overrides that suit the papers' recipes may not suit this one. That stops only its own target."""
        try:
            return self._model("rooms")
        except InputError as error:
            raise NotConfigured(str(error)) from error

    def _released(self) -> dict[str, str]:
        sheet, models = released_sheet(self.jobs)
        return self._files_of(sheet) | models

    def _table(self, path: Path, table: Table) -> dict[str, str]:
        sheet = self.sheets[path.stem] = SheetBuilder(path, table, self.methods, self.recipes, self.jobs).build()
        return self._files_of(sheet)

    def _files_of(self, sheet: Sheet) -> dict[str, str]:
        entries, stem = [entry for line in sheet.lines for entry in line.entries], sheet.stem
        results = list(dict.fromkeys(job for entry in entries for jobs in entry.results.values() for job in jobs))
        trainings = list(dict.fromkeys(job for entry in entries for job in entry.trainings))
        job = self.graph.add("table", stem, {"sheet": sheet}, results=results, trainings=trainings)
        files = {f"tables/{stem}.{kind}": f"{job}/{stem}.{kind}" for kind in ("md", "csv", "tex", "bare.tex")}
        return files | {f"effects/{stem}.csv": f"{job}/{stem}_effects.csv"}

    def _submission(self, split: str) -> dict[str, str]:
        name = self.config.submission.model
        outside = None if name in self.methods and name != SHIPPED else find_model(name, self.store)
        kind = dataset_with(outside.details["class_ids"]) if outside else self.methods[name].dataset or "scannet"
        if kind not in ("scannet", "scannet200"):
            raise InputError(f"config: submission.model: {name} has neither ScanNet's classes nor ScanNet200's")
        labelled = self.jobs.dataset(kind)
        dataset = self.jobs.dataset("scannet_test") if split == "test" else labelled
        if not dataset.scored:
            raise NotConfigured("No test scans are listed.")
        if outside:
            name = outside.label
            model, recipe = self.jobs.imported(outside, dataset)
        else:
            recipe, result = self._reference(name, kind)
            model = result.train
        job = self.jobs.submission(model, recipe, dataset, list(labelled.classes), f"{name}_{split}")
        files = [f"{name}_val.zip", "truth.zip"] if split == "val" else [f"{name}_test.zip"]
        return {f"submission/{file}": f"{job}/{file}" for file in files}

    def _report(self, file: str, names: list[str]) -> dict[str, str]:
        """Of those tables whose data is set."""
        tables = [self.publications[name].jobs[0] for name in names if name in self.publications]
        results, pictures = {name: self._reference(name)[1] for name in self.references}, []
        scores = {name: [result.score] for name, result in results.items()}
        if self.preset.generated_data or self.config.report.show_scans:
            inputs = scores | self.graph.jobs[results["spformer"].predict].inputs
            inputs["predictions"] = [result.instances for result in results.values()]
            pictures = [self.graph.add("pictures", "reference models", {}, None, None, **inputs)]
        settings = {"preset": self.config.preset, "shows_scans": bool(pictures) and not self.preset.generated_data}
        used = self.graph.ancestors([*tables, *(result.score for result in results.values())])
        ceilings = [
            name for name, job in self.graph.jobs.items() if job.stage == "ceiling" and job.inputs["scenes"][0] in used
        ]
        job = self.graph.add(
            "report", file, settings, None, None, tables=tables, pictures=pictures, ceilings=ceilings, **scores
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
    def so_far(self) -> list[Publication]:
        """The ablations, and the other tables that have a result, from what has finished."""
        sheets = (finished_part(sheet, self.graph) for sheet in self.sheets.values())
        begun = (s for s in sheets if not s.benchmark or any(e.results for line in s.lines for e in line.entries))
        return [self._publication(sheet.stem, self._files_of(sheet)) for sheet in begun]

    @cached_property
    def priorities(self) -> dict[str, float]:
        return priorities(self.graph, self.jobs.ranks)

    def publications_of(self, target: str) -> list[Publication]:
        names = self.groups.get(target, [target])
        if unknown := [name for name in names if name not in self.publications | self.unavailable]:
            raise InputError(f"{unknown[0]} is not one of the targets: {' '.join([*self.groups, *self.publications])}")
        if reasons := dict.fromkeys(self.unavailable[name] for name in names if name in self.unavailable):
            raise InputError("\n\n".join([*reasons, f"These can run without it: {' '.join(self.publications)}"]))
        return [self.publications[name] for name in names]

    def outputs(self, target: str) -> list[str]:
        return [path for publication in self.publications_of(target) for path in publication.outputs]

    def needs(self, job: str) -> list[str]:
        """The jobs that it waits for. A finished job does not bring back inputs that were deleted."""
        inputs = list(self.graph.inputs(job))
        if self.graph.finished(job):
            return list(filter(self.graph.finished, inputs))
        if self.preset.preflight_first and job in self.jobs.trials:
            inputs.append(self.jobs.trials[job])
        inputs += self.jobs.checks.get(job, [])
        inputs += self.jobs.watches.get(job, {}).get("scenes", [])
        return list(dict.fromkeys(inputs))

    def describe(self, job: str) -> str:
        jobs = [self.graph.jobs[name] for name in (job, *self.graph.next_jobs.get(job, []))]
        if STAGES[jobs[0].stage].trains and (stopped := self.graph.continues(job)):
            jobs[0] = replace(jobs[0], paths={"continues": stopped})
        jobs[0] = replace(jobs[0], watch=self.jobs.watches.get(job, {}))
        return orjson.dumps([asdict(job) for job in jobs]).decode()

    def check_code_change(self) -> None:
        self.code_changes.check([job.label for job in self.graph.jobs.values() if STAGES[job.stage].trains])
