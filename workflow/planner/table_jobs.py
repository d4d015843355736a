"""Lays out a table, and adds the jobs behind its rows to the graph."""

from pathlib import Path
from typing import Any

from superseg.pipeline.errors import InputError, some
from superseg.pipeline.flatten import flatten
from superseg.pipeline.tables.names import METHOD, OTHER_SETTINGS, heading
from superseg.pipeline.tables.sheet import TICK, Claim, Entry, Figure, Line, Sheet
from superseg.pipeline.training.recipe import Recipe

from ..config import Family, Method
from ..schema.recipes import Recipes, Resolved, as_text
from ..schema.table import Row, Table
from .model_jobs import ModelJobs
from .table_datasets import TableData, data_of

EARLIER_RECIPE = "kept from version 0.2.0, whose recipe differed from the release"


class SheetBuilder:
    def __init__(self, path: Path, table: Table, methods: dict[str, Method], recipes: Recipes, jobs: ModelJobs) -> None:
        self.path, self.table, self.methods = path, table, methods
        self.recipes, self.jobs, self.config = recipes, jobs, jobs.config
        self.datasets = data_of(table, jobs)
        self.in_columns = {column.setting for column in table.columns.values()}
        self.named = any(row.name or row.method or row.model or row.predictions for row in table.rows)
        self.has_others = any(table.changes(row).keys() - self.in_columns for row in table.rows)
        self.reference = self._reference()

    def build(self) -> Sheet:
        self._check_columns()
        self._check_metrics()
        table = self.table
        lines: list[Line] = []
        for index, row in enumerate(table.rows):
            lines.append(self._gain_line(row, *lines[-2:]) if row.gain else self._line(index, row))
        for name, values in table.quoted.items():
            entries = [Entry(published=table.values_on(values, data.name)) for data in self.datasets]
            lines.append(Line(name=name, setting=table.setting or "", cells=[], entries=entries, quoted=True))

        headings = [column.heading for column in table.columns.values() if column.heading]
        if self.named:
            headings.insert(0, METHOD)
        if self.has_others:
            headings.append(OTHER_SETTINGS)
        shown = {
            *headings,
            *map(heading, table.shown_metrics),
            *(text for line in lines for text in (line.name, *line.cells)),
        }
        if unknown := sorted(table.maths.keys() - shown):
            raise InputError(f"{self.path}: maths: no heading or cell says {unknown[0]}")
        trainings = {job for line in lines for entry in line.entries for job in entry.trainings}
        return Sheet(
            stem=self.path.stem,
            paper=table.paper,
            number=table.number,
            title=table.title or self.path.stem,
            headings=headings,
            metrics=table.shown_metrics,
            sources=[data.source for data in self.datasets],
            lines=lines,
            preset=self.config.preset,
            seeds=self.config.seeds if table.measures == "scores" else [],
            remarks=list(dict.fromkeys(remark for data in self.datasets for remark in data.remarks)),
            notes=table.notes,
            meanings={own.heading: own.meaning for own in table.columns.values() if own.heading and own.meaning},
            maths=table.maths,
            label=table.label,
            benchmark=table.benchmark,
            reference=self.reference if table.measures == "scores" else None,
            claims=self._claims(),
            kept=sorted(trainings.intersection(self.jobs.graph.kept.values())),
        )

    def _resolve(self, index: int, scope: str) -> Resolved:
        row, source = self.table.rows[index], f"{self.path}: row {index + 1}"
        if row.method and row.method not in self.methods:
            raise InputError(f"{source}: the method {row.method} is not one of {', '.join(self.methods)}")
        method = self.methods[row.method] if row.method else Method(family=self._family(row))
        return self.recipes.resolve(method.family, scope, flatten(method.set) | self.table.changes(row), source)

    def _family(self, row: Row) -> Family | None:
        """A row that starts from a model follows that model's family, unless the table names one."""
        named = "family" in self.table.model_fields_set or "training.start" not in self.table.changes(row)
        return self.table.family if named else None

    def _check_metrics(self) -> None:
        classes = [name for data in self.datasets for fold in data.folds[:1] for name in fold.classes.values()]
        known = [f"AP_{name.replace(' ', '_')}" for name in classes]
        if unknown := [name for name in self.table.metrics if name.startswith("AP_") and name not in known]:
            raise InputError(f"{self.path}: metrics: {unknown[0]} is not one of {some(known)}")

    def _check_columns(self) -> None:
        """Where rows have several kinds of network, a column need not apply to all."""
        recipes = (self._resolve(index, self.datasets[0].scope).ours for index in range(len(self.table.rows)))
        unknown = set(self.in_columns)
        while unknown and (recipe := next(recipes, None)):
            unknown -= flatten(recipe.model_dump()).keys()
        if unknown:
            raise InputError(f"{self.path}: columns: {min(unknown)}: no such setting")

    def _reference(self) -> int:
        rows, scope = self.table.rows, self.datasets[0].scope
        plain = self.recipes.resolve(self.table.family, scope, {}, self.path).published
        marked = [index for index, row in enumerate(rows) if row.reference]
        unchanged = (i for i, row in enumerate(rows) if _is_trained(row) and self._resolve(i, scope).published == plain)
        return marked[0] if marked else next(unchanged, 0)

    def _line(self, index: int, row: Row) -> Line:
        table, recipe = self.table, self._resolve(index, self.datasets[0].scope)
        changes = table.changes(row)
        ours = flatten(recipe.ours.model_dump())
        theirs = changes | ours | flatten(recipe.published.model_dump())
        if table.measures == "layer":
            ours = theirs
        others = [f"{key}={as_text(theirs[key])}" for key in changes if key not in self.in_columns]
        setting = [f"method={row.method}"] if row.method else []
        outside = row.model or row.predictions
        if outside:
            ours = {}
            setting = [f"{'model' if row.model else 'predictions'}={Path(outside[0]).name}"]
        name = row.name or row.method or (Path(outside[0]).name if outside else table.paper or table.family)
        cells = [name] if self.named else []
        for key, column in table.columns.items():
            applies = column.setting in ours
            if column.in_setting and applies:
                setting.append(f"{key}={as_text(theirs[column.setting])}")
            if column.heading:
                cells.append(_cell(theirs[column.setting], ours[column.setting], column.tick) if applies else "")
        if self.has_others:
            cells.append(", ".join(others))
        marked = table.datasets if row.reconstructed is True else row.reconstructed or ()
        entries = [
            self._entry(index, data).model_copy(update={"reconstructed": data.name in marked}) for data in self.datasets
        ]
        return Line(
            name=name,
            setting=table.setting or ";".join(setting + others),
            cells=cells,
            entries=self._with_published(entries, row),
        )

    def _entry(self, index: int, data: TableData) -> Entry:
        recipe, label = self._resolve(index, data.scope), f"{self.path.stem} row {index + 1}"
        if keys := self.table.layer_keys:
            return Entry(results={0: [self.jobs.layer_cost(recipe.published, keys, label)]})
        if data.name == "scannet_test":
            scores = self.config.data.scannet.test_scores if index == self.reference else {}
            return Entry(figures={metric: Figure(mean=value) for metric, value in scores.items()})
        if self.table.rows[index].model or self.table.rows[index].predictions:
            return self._outside_entry(self.table.rows[index], recipe.ours, data, label)
        folds = []
        for fold in data.folds:
            where = f", {fold.label} {fold.split}" if self.datasets[1:] or fold.folds else ""
            folds.append(self.jobs.results(recipe.ours, fold, label + where, index == self.reference))
        if self.table.measures == "times":
            train = folds[0][self.config.seeds[0]].train
            timing = self.jobs.timing(train, recipe.ours, data.folds[0], label)
            return Entry(results={self.config.seeds[0]: [timing]}, departures=recipe.departures)
        paper_split = data.name != "s3dis" or data.source.split == "area5"
        trainings = [result.train for fold in folds for result in fold.values()]
        earlier = not self.jobs.graph.history.by_earlier_recipe.isdisjoint(trainings)
        return Entry(
            results={seed: [fold[seed].score for fold in folds] for seed in self.config.seeds},
            trainings=trainings,
            departures=[*recipe.departures, EARLIER_RECIPE] if earlier else recipe.departures,
            as_published=data.folds[0].complete and paper_split and not (recipe.overridden or earlier),
            own_pretraining=(recipe.published.training.start, recipe.ours.training.start) == ("sstnet", "pretrained"),
        )

    def _outside_entry(self, row: Row, recipe: Recipe, data: TableData, label: str) -> Entry:
        jobs, departures = self.jobs, ["not trained in this study"]
        models = [jobs.find_model(given) for given in row.model]
        runs = [[jobs.outside_model(model, fold, label) for fold in data.folds] for model in models]
        for path in (Path(given).expanduser() for given in row.predictions):
            runs.append([jobs.outside_predictions(path, recipe, fold, label) for fold in data.folds])
        if row.predictions or not all("trained_rooms" in model.details for model in models):
            departures.append("what it was trained on is not known")
        return Entry(
            results={number: [result.score for result in folds] for number, folds in enumerate(runs)},
            trainings=list(dict.fromkeys(result.train for folds in runs for result in folds)),
            departures=departures,
            as_published=data.folds[0].complete,
        )

    def _gain_line(self, row: Row, before: Line, after: Line) -> Line:
        pairs = zip(before.setting.split(";"), after.setting.split(";"))
        entries = [
            own.model_copy(update={"reconstructed": own.reconstructed or other.reconstructed})
            for other, own in zip(before.entries, after.entries)
        ]
        return Line(
            name=after.name,
            setting=";".join(b if a == b else f"{b.partition('=')[0]}=gain" for a, b in pairs),
            cells=[b if a == b else "gain" for a, b in zip(before.cells, after.cells)],
            gain=True,
            entries=self._with_published(entries, row),
        )

    def _with_published(self, entries: list[Entry], row: Row) -> list[Entry]:
        values = (self.table.values_on(row.published, data.name) for data in self.datasets)
        return [entry.model_copy(update={"published": own}) for entry, own in zip(entries, values)]

    def _claims(self) -> list[Claim]:
        ids, names = [row.id for row in self.table.rows], [data.name for data in self.datasets]
        return [
            Claim(
                **claim.model_dump(include={"text", "metric", "size"}),
                row=ids.index(claim.row),
                over=ids.index(claim.over),
                source=names.index(claim.dataset),
            )
            for claim in self.table.claims
            if claim.dataset in names
        ]


def _is_trained(row: Row) -> bool:
    return not (row.gain or row.model or row.predictions)


def _cell(published: Any, ours: Any, tick: bool) -> str:
    if published != ours:
        return f"{as_text(published)} → {as_text(ours)}"
    if isinstance(ours, bool) or (tick and ours in (0, 1)):
        return TICK if ours else ""
    return as_text(ours)
