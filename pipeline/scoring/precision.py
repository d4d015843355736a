"""ScanNet's average precision, quirks included."""

import numpy as np
from numba import njit

from .means import class_counts, ratio
from .overlaps import Overlaps

# The benchmark builds these with arange, and its rounding decides an IoU that is exactly on a threshold.
THRESHOLDS = np.append(np.arange(0.5, 0.95, 0.05), 0.25)
MIN_POINTS = 100
DETECTION = np.dtype([("threshold", "i8"), ("label", "i8"), ("confidence", "f8"), ("true", "?")])


def detections(scene: Overlaps) -> np.ndarray:
    """The true and false positives of one scene, at every threshold."""
    kept = scene.shared.sum(1) >= MIN_POINTS
    labels, confidences, shared = scene.labels[kept], scene.confidences[kept], scene.shared[kept]
    sizes, counted = shared.sum(1), scene.true_sizes >= MIN_POINTS
    same_class = shared[:, :-1] * (labels[:, None] == scene.true_labels)
    iou = same_class / (sizes[:, None] + scene.true_sizes - same_class)
    matches = iou > THRESHOLDS[:, None, None]  # [thresholds, I, G]

    excused = (shared[:, -1] + same_class[:, ~counted].sum(1)) / sizes > THRESHOLDS[:, None]
    threshold, stray = np.nonzero(~matches.any(2) & ~excused)
    found = [(t, labels[i], confidences[i], False) for t, i in zip(threshold.tolist(), stray.tolist())]

    claimed: set[tuple[int, int]] = set()
    best: dict[tuple[int, int], float] = {}
    for t, truth, i in np.argwhere((matches & counted).transpose(0, 2, 1)).tolist():
        if (t, i) in claimed:
            continue
        if (t, truth) in best:  # A repeat stays unclaimed, and the lower confidence becomes the false one.
            found.append((t, labels[i], min(best[t, truth], confidences[i]), False))
            best[t, truth] = max(best[t, truth], confidences[i])
        else:
            best[t, truth] = confidences[i]
            claimed.add((t, i))
    found += [(t, scene.true_labels[truth], confidence, True) for (t, truth), confidence in best.items()]
    return np.array(found, DETECTION)


def average_precision(scenes: list[Overlaps], class_ids: list[int], weights: np.ndarray) -> np.ndarray:
    """[R, classes, thresholds], with each scene pooled `weights` [R, scenes] times; NaN without ground truth."""
    each = [detections(scene) for scene in scenes]
    found, scene = np.concatenate(each), np.repeat(np.arange(len(each)), [len(part) for part in each])
    by_scene, areas = np.ascontiguousarray(weights.T, np.float64), []
    for label in class_ids:
        own = np.flatnonzero(found["label"] == label)
        own = own[np.argsort(-found["confidence"][own])]
        columns = (found[name][own] for name in ("threshold", "confidence", "true"))
        areas.append(_areas(*columns, scene[own], by_scene).T)
    truths = class_counts([scene.true_labels[scene.true_sizes >= MIN_POINTS] for scene in scenes], class_ids)
    return ratio(np.stack(areas, 1), (weights @ truths)[..., None])


@njit(cache=True, nogil=True, error_model="numpy")
def _areas(
    threshold: np.ndarray, confidence: np.ndarray, true: np.ndarray, scene: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """[thresholds, R] trapezoids under precision against hits: a point for each distinct confidence, no envelope."""
    samples = weights.shape[1]
    areas = np.zeros((len(THRESHOLDS), samples))
    for level in range(len(THRESHOLDS)):
        hits, guesses, fresh, precision = np.zeros(samples), np.zeros(samples), np.zeros(samples), np.ones(samples)
        rows = np.flatnonzero(threshold == level)
        for place, row in enumerate(rows):
            for r in range(samples):
                guesses[r] += weights[scene[row], r]
                fresh[r] += weights[scene[row], r] * true[row]
            if place + 1 == len(rows) or confidence[rows[place + 1]] != confidence[row]:
                for r in range(samples):
                    hits[r] += fresh[r]
                    now = hits[r] / guesses[r] if guesses[r] else 1.0
                    areas[level, r] += fresh[r] * (precision[r] + now) / 2
                    fresh[r], precision[r] = 0, now
    return areas
