"""How well the initial queries cover the instances (QueryFormer's Eq. 1 and 2)."""

from collections.abc import Iterable

import numpy as np

from .overlaps import Overlaps


def query_rates(scenes: Iterable[Overlaps]) -> dict[str, float]:
    """Over the pooled scenes. Empty for a model whose queries have no position."""
    instances = covered = foreground = 0
    for scene in scenes:
        if scene.query_truth is None:
            return {}
        on_instance = scene.query_truth[scene.query_truth >= 0]
        instances += len(scene.true_labels)
        covered += len(np.unique(on_instance))
        foreground += len(on_instance)
    return {
        "coverage_rate": covered / max(instances, 1),
        "repetition_rate": (foreground - covered) / max(foreground, 1),
    }
