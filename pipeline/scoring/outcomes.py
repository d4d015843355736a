"""What became of each true object, and which masks are of none."""

import numpy as np

from .overlaps import Overlaps
from .precision import MIN_POINTS

OUTCOMES = ("found", "wrong class", "merged", "split", "missed")
FALSE = "false"  # of a mask
MIN_CONFIDENCE = 0.1  # as in `superseg predict`
SMALLEST_PART = 0.1  # of an object that is split


def outcomes(scene: Overlaps, min_confidence: float) -> list[tuple[str, int | None]]:
    """For each true object, the first of `OUTCOMES` that holds, and the prediction that it is most about.

    The most confident mask with an IoU over 0.5 finds it, or gives it the wrong class. For the rest, each point goes
    to its most confident mask. It is merged if one mask has over half of it and over half of another object. It is
    split if several masks lie mostly within it, and together have over half of it.
    """
    assert scene.painted is not None
    kept = np.flatnonzero(scene.confidences >= min_confidence)
    kept = kept[np.argsort(-scene.confidences[kept], kind="stable")]
    shared, painted, sizes = scene.shared[kept], scene.painted[kept], scene.true_sizes
    matches = 2 * shared[:, :-1] > shared.sum(1, keepdims=True) + sizes - shared[:, :-1]
    holds = 2 * painted[:, :-1] > sizes
    within = (2 * painted[:, :-1] > painted.sum(1, keepdims=True)) & (painted[:, :-1] >= SMALLEST_PART * sizes)
    found: list[tuple[str, int | None]] = []
    for truth, label in enumerate(scene.true_labels):
        merging = holds[:, truth] & (holds.sum(1) > 1)
        parts = within[:, truth]
        if matches[:, truth].any():
            row = int(kept[matches[:, truth].argmax()])
            found.append(("found" if scene.labels[row] == label else "wrong class", row))
        elif merging.any():
            found.append(("merged", int(kept[merging.argmax()])))
        elif parts.sum() > 1 and 2 * painted[parts, truth].sum() > sizes[truth]:
            found.append(("split", int(kept[parts.argmax()])))
        else:
            found.append(("missed", None))
    return found


def false_masks(scene: Overlaps, min_confidence: float) -> np.ndarray:
    """[I] true for a mask that is no repeat of a better one, and neither finds, merges nor splits an object."""
    assert scene.painted is not None
    own = scene.painted.sum(1)
    false = (scene.confidences >= min_confidence) & (2 * own > scene.shared.sum(1)) & (own >= MIN_POINTS)
    for truth, (outcome, row) in enumerate(outcomes(scene, min_confidence)):
        if row is not None:
            false[row] = False
        if outcome == "split":
            false &= 2 * scene.painted[:, truth] <= own
    return false
