"""How well the initial queries cover the instances (QueryFormer's Eq. 1 and 2)."""

import numpy as np

from .overlaps import Overlaps


def query_rates(scenes: list[Overlaps], weights: np.ndarray) -> dict[str, np.ndarray]:
    """[R] rates over the pooled scenes. Empty for a model whose queries have no position."""
    counts = []
    for scene in scenes:
        if scene.query_truth is None:
            return {}
        on_instance = scene.query_truth[scene.query_truth >= 0]
        counts.append((len(scene.true_labels), len(np.unique(on_instance)), len(on_instance)))
    instances, covered, foreground = (weights @ np.array(counts)).T
    return {
        "coverage_rate": covered / instances.clip(1),
        "repetition_rate": (foreground - covered) / foreground.clip(1),
    }
