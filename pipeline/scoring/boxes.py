"""Box AP as SoftGroup computes it: axis-aligned boxes around masks, scored as in PASCAL VOC."""

import numpy as np

from .means import class_counts, ratio
from .overlaps import Overlaps


def box_average_precision(
    scenes: list[Overlaps], class_ids: list[int], weights: np.ndarray, threshold: float
) -> np.ndarray:
    """[R, classes], with each scene pooled `weights` [R, scenes] times; NaN without ground truth."""
    ranked = np.argsort(-np.concatenate([scene.confidences for scene in scenes]), kind="stable")
    labels = np.concatenate([scene.labels for scene in scenes])[ranked]
    hits = np.concatenate([_hits(scene, threshold) for scene in scenes])[ranked]
    source = np.repeat(np.arange(len(scenes)), [len(scene.labels) for scene in scenes])[ranked]
    areas = []
    for label in class_ids:
        guesses, hit = weights[:, source[labels == label]], hits[labels == label]
        precision = guesses[:, hit].cumsum(1) / guesses.cumsum(1)[:, hit].clip(1)
        areas.append((np.maximum.accumulate(precision[:, ::-1], 1)[:, ::-1] * guesses[:, hit]).sum(1))
    return ratio(np.stack(areas, 1), weights @ class_counts([scene.true_labels for scene in scenes], class_ids))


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
