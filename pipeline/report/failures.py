"""Where models fail: by outcome, class, confusion and scene. All of it follows from the overlaps."""

from collections import Counter
from statistics import fmean

import numpy as np

from ..scoring import METRICS
from ..scoring.metrics import measure, summarise
from ..scoring.outcomes import FALSE, MIN_CONFIDENCE, OUTCOMES, false_masks, outcomes
from ..scoring.precision import MIN_POINTS
from ..settings import Scoring
from ..tables.layout import Block
from .scored import Scored

CONFUSIONS = 8  # the most that are listed


class Failures:
    def __init__(self, models: dict[str, Scored]) -> None:
        """The `models`, by title, were scored on the same scenes."""
        self.counts: dict[str, dict[str, Counter[str]]] = {}  # by scene, then by model: each outcome's
        self.scores: dict[str, dict[str, float]] = {}  # mAP, in the same way
        self.confusions: dict[str, Counter[str]] = {}  # by pair of classes, then by model
        self.summaries = {
            title: summarise(list(own.overlaps.values()), Scoring(classes=own.classes)) for title, own in models.items()
        }
        for title, model in models.items():
            for name, scene in model.overlaps.items():
                counts = Counter({FALSE: int(false_masks(scene, MIN_CONFIDENCE).sum())})
                for (outcome, row), label, size in zip(
                    outcomes(scene, MIN_CONFIDENCE), scene.true_labels, scene.true_sizes
                ):
                    if size >= MIN_POINTS:
                        counts[outcome] += 1
                        if outcome == "wrong class":
                            pair = f"{model.classes[label]} → {model.classes[int(scene.labels[row])]}"
                            self.confusions.setdefault(pair, Counter())[title] += 1
                self.counts.setdefault(name, {})[title] = counts
                if (scene.true_sizes >= MIN_POINTS).any():
                    score = measure([scene], Scoring(classes=model.classes), np.ones((1, 1)), ["mAP"])["mAP"][0]
                    self.scores.setdefault(name, {})[title] = float(score)

    def worst_scenes(self) -> list[str]:
        """All that have an object, by the models' mean mAP."""
        return sorted(self.scores, key=lambda name: (round(fmean(self.scores[name].values()), 6), name))

    def by_outcome(self) -> Block:
        kinds = (*OUTCOMES, FALSE)
        rows = [
            [title, *(f"{sum(own[title][kind] for own in self.counts.values()):,}" for kind in kinds)]
            for title in self.summaries
        ]
        return Block("What became of the objects", ["Model", *map(str.capitalize, OUTCOMES), "False masks"], rows)

    def by_class(self, metric: str = "mAP") -> Block:
        """The worst first. Classes without ground truth are left out."""
        each = [own["classes"] for own in self.summaries.values()]
        values = {name: [own[name][metric] for own in each] for name in each[0] if each[0][name][metric] is not None}
        names = sorted(values, key=lambda name: round(fmean(values[name]), 6))
        return Block(
            f"{metric} by class",
            ["Class", *self.summaries],
            [[name, *(f"{own:.1f}" for own in values[name])] for name in names],
        )

    def by_other_metrics(self) -> list[Block]:
        return [self.by_class(metric) for metric in METRICS[1:]]

    def by_confusion(self) -> Block:
        pairs = sorted(self.confusions, key=lambda pair: -self.confusions[pair].total())[:CONFUSIONS]
        rows = [[pair, *(str(self.confusions[pair][title]) for title in self.summaries)] for pair in pairs]
        return Block("The commonest confusions", ["Truth → prediction", *self.summaries], rows)

    def by_scene(self) -> Block:
        rows = [[name, *(f"{score:.1f}" for score in self.scores[name].values())] for name in self.worst_scenes()]
        return Block("mAP by scene", ["Scene", *self.summaries], rows)

    def errors_in(self, scene: str, title: str) -> str:
        counts = self.counts[scene][title]
        return ", ".join(f"{counts[kind]} {kind}" for kind in (*OUTCOMES[1:], FALSE) if counts[kind]) or "none"
