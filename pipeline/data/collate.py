"""Joins samples into the tensors that the networks take."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from superseg.model.batch import Targets, Voxels
from superseg.model.pretraining import VoxelTargets

from ..geometry.voxels import bounds, group_boxes, group_means, majority
from .transform import Sample


class SceneTargets(NamedTuple):
    token_masks: Tensor  # [I, S]
    classes: Tensor  # [I]
    boxes: Tensor  # [I, 6]
    centres: Tensor  # [I, 3]


def join_voxels(samples: list[Sample]) -> Voxels:
    tokens = torch.tensor([sample.tokens for sample in samples])
    width, starts = int(tokens.max()), np.cumsum([0, *(len(sample.coords) for sample in samples)])
    point_tokens = [sample.point_token + np.int64(scene * width) for scene, sample in enumerate(samples)]
    cells = [np.c_[sample.cells, sample.voxel_point] for sample in samples if sample.cells is not None]
    return Voxels(
        coords=_joined([np.insert(sample.coords, 0, scene, 1) for scene, sample in enumerate(samples)]),
        features=_joined([sample.features for sample in samples]),
        xyz=_joined([sample.voxel_xyz for sample in samples]),
        voxel_token=_joined([token[sample.voxel_point] for token, sample in zip(point_tokens, samples)]),
        point_voxel=_joined([sample.point_voxel[sample.pooled] + start for start, sample in zip(starts, samples)]),
        point_token=_joined([token[sample.pooled] for token, sample in zip(point_tokens, samples)]),
        valid=torch.arange(width) < tokens[:, None],
        extent=(len(samples), *(np.max([bounds(sample.coords)[1] for sample in samples], 0) + 1).tolist()),
        cells=_joined(cells) if cells else None,
    )


def scene_targets(sample: Sample) -> SceneTargets:
    token, instance = sample.point_token[sample.pooled].astype(np.int64), sample.point_instance[sample.pooled]
    if sample.settings.targets == "majority":
        token, instance = np.arange(sample.tokens), majority(token, instance, sample.tokens)
    masks = np.zeros((len(sample.classes) + 1, sample.tokens), bool)  # The background writes to a spare row.
    masks[instance, token] = True
    boxes = group_boxes(sample.xyz, sample.point_instance, len(sample.classes))
    centres = group_means(sample.xyz, sample.point_instance, len(sample.classes))
    return SceneTargets(*map(torch.from_numpy, (masks[:-1], sample.classes, boxes, centres)))


def join_targets(scenes: list[SceneTargets]) -> Targets:
    def padded(values: list[Tensor]) -> Tensor:
        # A spare row keeps I above 0 when no scene has an instance.
        return pad_sequence([*values, values[0].new_zeros(1, *values[0].shape[1:])], batch_first=True)[:-1]

    tokens = max(scene.token_masks.shape[1] for scene in scenes)
    return Targets(
        token_masks=padded([F.pad(scene.token_masks, (0, tokens - scene.token_masks.shape[1])) for scene in scenes]),
        classes=padded([scene.classes for scene in scenes]),
        boxes=padded([scene.boxes for scene in scenes]),
        centres=padded([scene.centres for scene in scenes]),
        valid=padded([torch.ones_like(scene.classes, dtype=torch.bool) for scene in scenes]),
        counts=tuple(len(scene.classes) for scene in scenes),
    )


def voxel_targets(samples: list[Sample], offsets: bool) -> VoxelTargets:
    """Each voxel's class and its instance's centre, or the offset to that centre."""
    classes, vectors = [], []
    for sample in samples:
        owner = majority(sample.point_voxel, sample.point_instance, len(sample.coords))
        centres = group_means(sample.xyz, sample.point_instance, len(sample.classes) + 1)[owner]
        classes.append(np.append(sample.classes, -1)[owner])
        vectors.append(centres - sample.voxel_xyz if offsets else centres)
    return VoxelTargets(_joined(classes), _joined(vectors))


def _joined(arrays: list[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays))
