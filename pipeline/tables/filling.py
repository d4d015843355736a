"""Works out a sheet's figures, effects and verdicts from the store."""

from pathlib import Path

import numpy as np

from ..datasets.rooms import room_of
from ..errors import some
from ..jobs.store import read_record
from ..scoring.metrics import measure
from ..scoring.overlaps import read_overlaps
from ..scoring.precision import MIN_POINTS
from ..settings import Scoring
from .sheet import Effect, Entry, Figure, Sheet
from .statistics import METHOD, estimate, scene_weights
from .verdicts import judge

Samples = dict[str, np.ndarray]  # by metric, a value for each row of `scene_weights`: the real one first


class Filler:
    def __init__(self, sheet: Sheet, store: Path) -> None:
        self.sheet, self.store = sheet, store
        self.remarks: dict[str, None] = {}
        self.notes: dict[str, None] = {}
        self.samples: dict[tuple[int, int], dict[int, Samples]] = {}  # by line and source, then by seed
        for row, line in enumerate(sheet.lines):
            for source, entry in enumerate(line.entries):
                measured = {seed: self._measure(jobs, source) for seed, jobs in entry.results.items()}
                self.samples[row, source] = self._gain(row, source) if line.gain else measured

    def filled(self) -> Sheet:
        sheet = self.sheet
        lines = [
            line.model_copy(update={"entries": [self._entry(row, source) for source in range(len(sheet.sources))]})
            for row, line in enumerate(sheet.lines)
        ]
        effects = [
            effect
            for source in range(len(sheet.sources))
            for row, line in enumerate(sheet.lines)
            if sheet.reference not in (None, row) and not line.gain
            for metric in sheet.metrics
            if (effect := self._effect(row, sheet.reference or 0, source, metric))
        ]
        verdicts = [
            judge(
                claim,
                self._effect(claim.row, claim.over, claim.source, claim.metric),
                all(sheet.lines[row].entries[claim.source].as_published for row in (claim.row, claim.over)),
            )
            for claim in sheet.claims
        ]
        found: dict[str, object] = {"lines": lines, "effects": effects, "verdicts": verdicts}
        found |= {"remarks": [*sheet.remarks, *self.remarks], "notes": [*sheet.notes, *self.notes]}
        return sheet.model_copy(update=found | {"interval_method": METHOD})

    def _measure(self, jobs: list[str], source: int) -> Samples:
        record = read_record(self.store / jobs[0])
        if record["stage"] != "score":
            self.remarks[f"Measured on {record['device']}, with no other job running."] = None
            return {name: np.array([value]) for name, value in record["metrics"].items()}
        scoring, given = Scoring(**record["settings"]), self.sheet.sources[source].rooms
        folds = [read_overlaps(self.store / job / "overlaps.parquet") for job in jobs]
        scenes = [list(fold.values()) for fold in folds]
        joined = scene_weights([[room_of(name, given) for name in fold] for fold in folds])
        weights = np.split(joined, np.cumsum([len(fold) for fold in folds])[:-1], 1)

        everything = [scene for fold in scenes for scene in fold]
        present = set(np.concatenate([scene.true_labels[scene.true_sizes >= MIN_POINTS] for scene in everything]))
        if absent := [name for label, name in scoring.classes.items() if label not in present]:
            # Generated rooms lack some classes by design.
            said = self.notes if self.sheet.sources[source].published_on else self.remarks
            said[f"Left out of AP, for want of ground truth: {some(absent)}."] = None
        if "mPrec" in self.sheet.metrics:
            self.notes[f"mPrec, mRec, mCov and mWCov count masks of confidence {scoring.min_confidence} or more."] = (
                None
            )
        if self.sheet.sources[source].pooled:
            scenes, weights = [everything], [joined]
        each = [measure(fold, scoring, counts, self.sheet.metrics) for fold, counts in zip(scenes, weights)]
        return {name: np.mean([fold[name] for fold in each], 0) for name in self.sheet.metrics if name in each[0]}

    def _gain(self, row: int, source: int) -> dict[int, Samples]:
        before, after = self.samples[row - 2, source], self.samples[row - 1, source]
        return {seed: {k: v - before[seed][k] for k, v in after[seed].items()} for seed in after if seed in before}

    def _values(self, row: int, source: int, metric: str) -> np.ndarray | None:
        """[seeds, any], if the metric has a value."""
        values = np.array([samples[metric] for samples in self.samples[row, source].values() if metric in samples])
        return values if len(values) and np.isfinite(values[:, 0]).all() else None

    def _entry(self, row: int, source: int) -> Entry:
        entry = self.sheet.lines[row].entries[source]
        figures = dict(entry.figures)
        for metric in self.sheet.metrics:
            if (values := self._values(row, source, metric)) is not None:
                figures[metric] = Figure(
                    mean=values[:, 0].mean(), std=values[:, 0].std(ddof=1) if values[1:].size else None
                )
        departures = list(entry.departures)
        if any(read_record(self.store / job).get("mixed_precision") for job in entry.trainings):
            departures.append("mixed precision")
        return entry.model_copy(update={"figures": figures, "departures": departures})

    def _effect(self, row: int, over: int, source: int, metric: str) -> Effect | None:
        ours, theirs = self._values(row, source, metric), self._values(over, source, metric)
        if ours is None or theirs is None:
            return None
        first, second = (self.sheet.lines[line].entries[source] for line in (row, over))
        same_weights = first.trainings == second.trainings and list(first.results) == list(second.results)
        found = estimate(ours, theirs, same_weights)._asdict()
        return Effect(row=row, over=over, source=source, metric=metric, seeds=min(len(ours), len(theirs)), **found)
