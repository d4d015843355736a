"""From a network's candidates to a scene's instances."""

import numpy as np
import torch

from superseg.model.postprocess import Candidates, select_instances
from superseg.model.settings import InferenceSettings

from ..data.transform import Sample
from .predictions import Prediction


def choose_instances(
    candidates: Candidates, sample: Sample, class_ids: list[int], settings: InferenceSettings, eps: float | None = None
) -> Prediction:
    """With `eps`, DBSCAN first splits each mask into its connected parts."""
    point_token = sample.point_token
    if eps:
        candidates, point_token = _split(candidates, sample, eps)
    points, voxels = (
        torch.from_numpy(np.bincount(tokens, minlength=candidates.logits.shape[1])).to(candidates.logits.device)
        for tokens in (point_token, point_token[sample.voxel_point])
    )
    chosen = select_instances(candidates, points, settings, voxels)
    classes, confidences, masks = (tensor.cpu().numpy() for tensor in chosen)
    labels = np.array(class_ids, np.int32)[classes]
    if sample.superpoint is None:
        return Prediction(labels, confidences, masks, point_token.astype(np.int32))
    if sample.settings.pooling == "points":
        return Prediction(labels, confidences, masks)
    masks = _vote(masks, point_token, sample.superpoint)
    kept = masks.any(1)
    return Prediction(labels[kept], confidences[kept], masks[kept])


def _split(candidates: Candidates, sample: Sample, eps: float) -> tuple[Candidates, np.ndarray]:
    """The parts as candidates, and the [N] tokens that their masks are over."""
    from ..geometry.dbscan import split_masks, split_voxel_masks  # Other models need not wait for SciPy's import.

    ranking, logits = (tensor.cpu() for tensor in candidates)
    masks, point_token = (logits > 0).numpy(), sample.point_token
    if sample.settings.pooling == "points":
        rows, parts = split_masks(masks, sample.xyz, sample.point_voxel, point_token, eps)
    else:
        voxel_token = point_token[sample.voxel_point]
        rows, parts, finer = split_voxel_masks(masks, sample.voxel_xyz, sample.voxel_point, voxel_token, eps)
        whole = np.empty(parts.shape[1], np.int64)
        whole[finer] = voxel_token
        logits, point_token = logits[:, whole], finer[sample.point_voxel]
    return Candidates(ranking[rows], logits[rows].mul_(torch.from_numpy(parts))), point_token


def _vote(masks: np.ndarray, point_token: np.ndarray, superpoint: np.ndarray) -> np.ndarray:
    """From [I, S] masks over tokens to [I, superpoints]: a mask gets those of which it has over half the points."""
    tokens = masks.shape[1]
    pairs, points = np.unique(superpoint.astype(np.int64) * tokens + point_token, return_counts=True)
    starts = np.unique(pairs // tokens, return_index=True)[1]
    votes = np.add.reduceat(masks[:, pairs % tokens] * points.astype(np.int32), starts, axis=1)
    return 2 * votes > np.bincount(superpoint)
