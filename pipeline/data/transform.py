"""A scene as the network sees it: centred, perhaps augmented, and voxelized."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from superseg.model.sparse.rules import MAX_EXTENT

from ..errors import InputError
from ..geometry.voxel_normals import voxel_normals
from ..geometry.voxels import bounds, group_means, voxelize
from ..settings import AugmentationSettings, InputSettings
from .augmentation import crop, move, recolour, square_crop
from .scene import Scene


@dataclass(frozen=True)
class Sample:
    coords: np.ndarray  # [V, 3] sorted
    features: np.ndarray  # [V, C] three for each name in `input.features`
    voxel_xyz: np.ndarray  # [V, 3]
    voxel_point: np.ndarray  # [V] each voxel's first point
    xyz: np.ndarray  # [N, 3]
    point_voxel: np.ndarray  # [N]
    point_token: np.ndarray  # [N]
    point_instance: np.ndarray  # [N] -1 on background
    classes: np.ndarray  # [I] -1 for an object of no scored class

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
        settings, augmentation = self.settings, self.augmentation
        random = np.random.default_rng(seed)
        if augmentation and augmentation.crop_metres:
            scene = scene.subset(square_crop(scene.xyz, augmentation.crop_metres, random))
        warped = xyz = _centred(scene.xyz)
        rgb, tint = scene.rgb, np.zeros(3)
        scale = np.float32(1 / settings.voxel_size)
        if (extent := np.ptp(bounds(xyz), axis=0).max()) * scale > MAX_EXTENT / 4:
            raise InputError(f"it spans {extent:,.0f} m, over the limit of {MAX_EXTENT / 4 / scale:,.0f} m")

        if augmentation:
            xyz, warped = move(xyz, augmentation, random)
            rgb = recolour(rgb, augmentation, random)
            tint = random.normal(0, augmentation.colour_shift, 3)
            if augmentation.max_points and len(xyz) > augmentation.max_points:
                kept = crop(warped * scale, augmentation, random)
                scene, xyz, warped, rgb = scene.subset(kept), xyz[kept], warped[kept], rgb[kept]

        coords, point_voxel, first = voxelize(warped * scale)
        if settings.voxel_features == "mean":
            colour, position = (group_means(values, point_voxel, len(coords)) for values in (rgb, xyz))
        else:
            colour, position = rgb.take(first, 0), xyz.take(first, 0)
        colour = (colour / 255 - settings.colour_mean) / settings.colour_deviation + tint
        named = {"colour": colour, "position": position}
        if "normal" in settings.features:
            named["normal"] = voxel_normals(coords, position, settings.voxel_size)
        features = np.hstack([named[name] for name in settings.features], dtype=np.float32)
        instance, classes = np.full(len(xyz), -1), np.empty(0, np.int64)
        if scene.label is not None:
            instance, classes = scene.objects(self.class_ids, settings.background_labels)
        token = scene.superpoint if self.superpoint_pooling else point_voxel
        return Sample(coords, features, position, first, xyz, point_voxel, token, instance, classes)


@njit(cache=True, nogil=True)
def _centred(xyz: np.ndarray) -> np.ndarray:
    """In float64 until the mean is gone, since survey coordinates need it."""
    centred = np.empty(xyz.shape, np.float32)
    for axis in range(3):
        total = 0.0
        for point in range(len(xyz)):
            total += xyz[point, axis]
        mean = total / len(xyz)
        for point in range(len(xyz)):
            centred[point, axis] = xyz[point, axis] - mean
    return centred


def input_channels(settings: InputSettings) -> int:
    return 3 * len(settings.features)
