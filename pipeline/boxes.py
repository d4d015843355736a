"""Box AP as SoftGroup computes it: axis-aligned boxes around masks, scored as in PASCAL VOC."""

from collections.abc import Iterable

import numpy as np

from .overlaps import Overlaps


def box_average_precision(scenes: Iterable[Overlaps], class_ids: list[int], threshold: float) -> np.ndarray:
    """[classes] over the pooled scenes; NaN for a class without ground truth."""
    scenes = list(scenes)
    labels, confidences, truths = (
        np.concatenate([getattr(scene, name) for scene in scenes]) for name in ("labels", "confidences", "true_labels")
    )
    ranked = np.argsort(-confidences, kind="stable")
    labels, hits = labels[ranked], np.concatenate([_hits(scene, threshold) for scene in scenes])[ranked]
    result = np.full(len(class_ids), np.nan)
    for row, label in enumerate(class_ids):
        if instances := np.count_nonzero(truths == label):
            own = hits[labels == label]
            envelope = np.maximum.accumulate((own.cumsum() / np.arange(1, len(own) + 1))[::-1])[::-1]
            result[row] = envelope[own].sum() / instances
    return result


def _hits(scene: Overlaps, threshold: float) -> np.ndarray:
    """Each prediction tries only the box of its class that it overlaps most; the most confident wins it."""
    assert scene.box_iou is not None
    hits = np.zeros(len(scene.labels), bool)
    if scene.box_iou.size:
        iou = scene.box_iou * (scene.labels[:, None] == scene.true_labels)
        ranked = np.argsort(-scene.confidences, kind="stable")
        close = ranked[iou.max(1)[ranked] > threshold]
        hits[close[np.unique(iou.argmax(1)[close], return_index=True)[1]]] = True
    return hits
