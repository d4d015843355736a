"""A scene as the network sees it: centred, perhaps augmented, and voxelized."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from superseg.model.sparse.rules import MAX_EXTENT

from .augmentation import bounds, crop, elastic, random_transform
from .errors import InputError
from .scene import Scene
from .settings import AugmentationSettings, InputSettings


@dataclass(frozen=True)
class Sample:
    coords: np.ndarray  # [V, 3] sorted
    features: np.ndarray  # [V, 6] mean colour, then mean position
    xyz: np.ndarray  # [N, 3]
    point_voxel: np.ndarray  # [N]
    point_token: np.ndarray  # [N]
    point_instance: np.ndarray  # [N] -1 on background
    classes: np.ndarray  # [I]

    @property
    def tokens(self) -> int:
        return int(self.point_token.max()) + 1


@dataclass(frozen=True)
class Sampler:
    settings: InputSettings
    class_ids: list[int]
    superpoint_pooling: bool = True
    augmentation: AugmentationSettings | None = None

    def __call__(self, scene: Scene, seed: tuple[int, ...] = ()) -> Sample:
        xyz = (scene.xyz - np.ones(len(scene.xyz)) @ scene.xyz / len(scene.xyz)).astype(np.float32)
        colour = scene.rgb / np.float32(127.5) - 1
        superpoint, warped, scale = scene.superpoint, xyz, np.float32(1 / self.settings.voxel_size)
        unlabelled = np.full(len(xyz), -1), np.empty(0, np.int64)
        instance, classes = unlabelled if scene.label is None else scene.objects(self.class_ids)
        if (extent := np.ptp(bounds(xyz), axis=0).max()) * scale > MAX_EXTENT / 4:
            raise InputError(f"it spans {extent:,.0f} m, over the limit of {MAX_EXTENT / 4 / scale:,.0f} m")

        if self.augmentation:
            random = np.random.default_rng(seed)
            warped = xyz = xyz @ random_transform(self.augmentation, random)
            colour += random.normal(0, self.augmentation.colour_shift, 3).astype(np.float32)
            for granularity, magnitude in self.augmentation.elastic:
                warped = elastic(warped, granularity, magnitude, random)  # Moves voxels, not their features.
            if len(xyz) > self.augmentation.max_points:
                kept = crop(warped * scale, self.augmentation, random)
                xyz, warped, colour = xyz[kept], warped[kept], colour[kept]
                superpoint = np.unique(superpoint[kept], return_inverse=True)[1]
                present, instance = np.unique(np.append(instance[kept], -1), return_inverse=True)
                instance, classes = instance[:-1] - 1, classes[present[1:]]

        coords, point_voxel = voxelize(warped * scale)
        features = group_means(np.hstack([colour, xyz]), point_voxel, len(coords))
        token = superpoint if self.superpoint_pooling else point_voxel
        return Sample(coords, features, xyz, point_voxel, token, instance, classes)


def voxelize(position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[N, 3] positions in voxel units to sorted [V, 3] coordinates from 0, and each point's voxel."""
    keys = _voxel_keys(position, bounds(position)[0])
    return _number_voxels(keys, np.argsort(keys))


@njit(cache=True, nogil=True)
def _voxel_keys(position: np.ndarray, low: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(position), np.int64)
    for point in range(len(position)):
        for axis in range(3):
            keys[point] = keys[point] << 20 | int(position[point, axis] - low[axis])
    return keys


@njit(cache=True, nogil=True)
def _number_voxels(keys: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    coords, point_voxel = np.empty((len(keys), 3), np.int32), np.empty(len(keys), np.int64)
    voxel, previous = -1, -1
    for point in order:
        key = keys[point]
        voxel += key != previous
        coords[voxel, 0], coords[voxel, 1], coords[voxel, 2] = key >> 40, key >> 20 & 0xFFFFF, key & 0xFFFFF
        point_voxel[point], previous = voxel, key
    return coords[: voxel + 1], point_voxel


@njit(cache=True, nogil=True)
def group_means(values: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """[N, C] values to [groups, C] float32 means. Negative groups are left out."""
    sums, counts = np.zeros((groups, values.shape[1])), np.zeros(groups)
    for row in range(len(values)):
        if group[row] >= 0:
            counts[group[row]] += 1
            for channel in range(values.shape[1]):
                sums[group[row], channel] += values[row, channel]
    means = np.empty(sums.shape, np.float32)
    for row in range(groups):
        for channel in range(values.shape[1]):
            means[row, channel] = sums[row, channel] / max(counts[row], 1)
    return means
