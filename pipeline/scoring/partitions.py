"""S3DIS's precision, recall and coverage, which judge one partition of each room."""

import numpy as np

from .means import class_mean, ratio
from .overlaps import Overlaps


def partition_scores(
    scenes: list[Overlaps], class_ids: list[int], weights: np.ndarray, min_confidence: float
) -> dict[str, np.ndarray]:
    """[R] fractions. A class that has ground truth and no painted mask has a precision of 0."""
    tallies = np.array([_tallies(scene, class_ids, min_confidence) for scene in scenes])
    masks, correct, truths, found, rooms, coverage, weighted = np.einsum("rs,skc->krc", weights, tallies)
    return {
        "mPrec": class_mean(ratio(correct, masks.clip(1) * (truths > 0))),
        "mRec": class_mean(ratio(found, truths)),
        "mCov": class_mean(ratio(coverage, rooms)),
        "mWCov": class_mean(ratio(weighted, rooms)),
    }


def _tallies(scene: Overlaps, class_ids: list[int], min_confidence: float) -> np.ndarray:
    """[7, classes]. The cut-off changes no kept mask, since each is painted only over less confident ones."""
    assert scene.painted is not None
    kept = (scene.confidences >= min_confidence) & scene.painted.any(1)
    labels, painted, sizes = scene.labels[kept], scene.painted[kept], scene.true_sizes
    shared = painted[:, :-1] * (labels[:, None] == scene.true_labels)
    iou = shared / (painted.sum(1, keepdims=True) + sizes - shared)
    best, correct = iou.max(0, initial=0), iou.max(1, initial=0) >= 0.5
    masks, truths = (1.0 * (values[:, None] == class_ids) for values in (labels, scene.true_labels))
    coverages = best @ truths / truths.sum(0).clip(1), (best * sizes) @ truths / (sizes @ truths).clip(1)
    return np.stack([masks.sum(0), correct @ masks, truths.sum(0), (best >= 0.5) @ truths, truths.any(0), *coverages])
