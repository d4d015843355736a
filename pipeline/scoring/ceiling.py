"""The best that any model could do with a scene's superpoints."""

import numpy as np

from ..data.scene import Scene
from ..geometry.voxels import majority
from .precision import MIN_POINTS, THRESHOLDS


def ceiling_shares(scene: Scene, class_ids: list[int]) -> np.ndarray:
    """For each scored instance, the share of mAP's thresholds passed by the superpoints that it holds over half of."""
    truth, classes = scene.objects(class_ids)
    given = majority(scene.superpoint, truth, int(scene.superpoint.max()) + 1)[scene.superpoint]
    sizes, guessed, shared = (
        np.bincount(owner + 1, minlength=len(classes) + 1)[1:] for owner in (truth, given, truth[truth == given])
    )
    iou = (shared / (sizes + guessed - shared))[sizes >= MIN_POINTS]
    return (iou[:, None] > THRESHOLDS[:-1]).mean(1)
