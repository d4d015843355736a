"""ScanNet's average precision, quirks included."""

from collections.abc import Iterable

import numpy as np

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


def average_precision(scenes: Iterable[Overlaps], class_ids: list[int]) -> np.ndarray:
    """[classes, thresholds] over the pooled scenes; NaN for a class without ground truth."""
    scenes = list(scenes)
    found = np.concatenate([detections(scene) for scene in scenes])
    truths = np.concatenate([scene.true_labels[scene.true_sizes >= MIN_POINTS] for scene in scenes])
    result = np.full((len(class_ids), len(THRESHOLDS)), np.nan)
    for row, label in enumerate(class_ids):
        if instances := int(np.count_nonzero(truths == label)):
            own = found[found["label"] == label]
            result[row] = [_area(own[own["threshold"] == t], instances) for t in range(len(THRESHOLDS))]
    return result


def _area(found: np.ndarray, instances: int) -> float:
    """Trapezoids under the precision at each distinct confidence, without an envelope."""
    _, rank = np.unique(-found["confidence"], return_inverse=True)
    hits, guesses = np.bincount(rank, found["true"]).cumsum(), np.bincount(rank).cumsum()
    return float(np.trapezoid(np.append(1, hits / guesses), np.append(0, hits / instances)))


def summarise(scenes: Iterable[Overlaps], classes: dict[int, str]) -> dict:
    """mAP, AP50 and AP25 in percent, overall and under `classes`; None where there is no ground truth."""

    def means(table: np.ndarray) -> dict[str, float | None]:
        table = table[~np.isnan(table[:, 0])]
        columns = {"mAP": table[:, :-1], "AP50": table[:, 0], "AP25": table[:, -1]}
        return {name: 100 * float(values.mean()) if len(table) else None for name, values in columns.items()}

    table = average_precision(scenes, list(classes))
    return {**means(table), "classes": {name: means(row[None]) for name, row in zip(classes.values(), table)}}
