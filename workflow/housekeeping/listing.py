"""What the store holds, by row."""

from collections.abc import Iterator
from pathlib import Path

from tabulate import tabulate

from superseg.pipeline.errors import InputError
from superseg.pipeline.inference.model_folder import latest_scores
from superseg.pipeline.jobs.store import LATEST, read_curve, read_record, state_of
from superseg.pipeline.stages import STAGES

from ..planner.plan import Plan

HEADINGS = ["Row", "Seed", "State", "mAP", "AP50", "MB", "Model's folder"]


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


class Listing:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.graph, self.store = plan, plan.graph, plan.store
        self.latest = latest_scores(plan.store)

    def text(self, targets: list[str]) -> str:
        """Without `targets`: those that have begun, and the trainings that the configuration no longer has."""
        known = [*self.plan.models, *(name for name, sheet in self.plan.sheets.items() if sheet.seeds)]
        if unknown := [name for name in targets if name not in known]:
            raise InputError(f"{unknown[0]} is not one of {' '.join(known)}")
        rows = [row for name in targets or known for row in self._target(name, always=bool(targets))]
        if not targets:
            rows += self._others()
        table = tabulate(rows, HEADINGS, floatfmt=".1f", missingval="–") if rows else "Nothing has been trained."
        return f"{table}\n\nThe store holds {size_of(self.store) / 1e6:,.0f} MB. `superseg gc` shows what can be freed."

    def _target(self, name: str, always: bool) -> list[list[object]]:
        if name in self.plan.models:
            rows = [self._row(name, self.plan.config.seeds[0], self.plan.models[name].score)]
        else:
            rows = list(self._table(name))
        return rows if always or any(row[2] != "pending" for row in rows) else []

    def _table(self, name: str) -> Iterator[list[object]]:
        sheet = self.plan.sheets[name]
        for number, line in enumerate(sheet.lines, 1):
            # The pooled folds repeat the averaged ones.
            scores = {
                (score, seed): f"{source.dataset} {source.split}"
                for source, entry in reversed([*zip(sheet.sources, line.entries)])
                for seed, jobs in entry.results.items()
                for score in jobs
            }
            for (score, seed), place in () if line.gain else scores.items():
                folds = [own for own, other in scores if other == seed and scores[own, other] == place]
                where = f", {place}" if len({*scores.values()}) > 1 else ""
                where += f", fold {folds.index(score) + 1}" if len(folds) > 1 else ""
                yield self._row(f"{name} row {number}{where}", seed, score)

    def _row(self, name: str, seed: int, score: str) -> list[object]:
        model = score
        while sources := [
            job for role in ("predictions", "model") for job in self.graph.jobs[model].inputs.get(role, [])
        ]:
            model = sources[0]
        folder = self.store / model
        if not self.graph.finished(score):
            state = "trained" if self.graph.finished(model) else state_of(folder)
            return [name, seed, state, *self._unfinished(folder)]
        metrics = read_record(self.store / score)["metrics"]
        # Rows that share a training may test it in different ways, and a score's folder stands for one of those.
        shown = folder if self.latest.get(model) == score else self.store / score
        has_weights = (folder / "model.safetensors").exists()
        return [
            name,
            seed,
            "finished",
            metrics["mAP"],
            metrics["AP50"],
            size_of(folder) / 1e6,
            shown if has_weights else None,
        ]

    def _unfinished(self, folder: Path) -> list[object]:
        """Its last validation scores, its size, and its saved state."""
        last = next((point for point in reversed(read_curve(folder)) if "val_mAP" in point), {})
        saved = next((own for own in (folder, folder / LATEST) if (own / "model.safetensors").exists()), None)
        return [last.get("val_mAP"), last.get("val_AP50"), size_of(folder) / 1e6 if folder.exists() else None, saved]

    def _others(self) -> Iterator[list[object]]:
        for stage in (name for name, stage in STAGES.items() if stage.trains):
            for job, record in self.graph.history.records(stage).items():
                if job not in self.graph.jobs:
                    scores = read_record(self.store / self.latest[job])["metrics"] if job in self.latest else {}
                    cells = scores.get("mAP"), scores.get("AP50"), size_of(self.store / job) / 1e6, self.store / job
                    yield [record["label"], record["settings"].get("seed"), "not in this configuration", *cells]
