"""A scene as the network sees it: centred, perhaps augmented, and voxelized."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from superseg.model.sparse.rules import MAX_EXTENT

from ..errors import InputError
from ..geometry.voxels import bounds, group_means, voxelize
from ..settings import AugmentationSettings, InputSettings
from .augmentation import crop, move, recolour, square_crop
from .features import input_features
from .scene import Scene, renumbered

COARSEST_STRIDE = 128  # A grid that is moved by a multiple of this keeps its coarser levels.


@dataclass(frozen=True)
class Sample:
    settings: InputSettings
    coords: np.ndarray  # [V, 3] sorted
    cells: np.ndarray | None  # [V, 3] the same, in the scan's own frame, if the grid is that frame's
    features: np.ndarray  # [V, C] as named in `input.features`
    voxel_xyz: np.ndarray  # [V, 3]
    voxel_point: np.ndarray  # [V] each voxel's first point
    xyz: np.ndarray  # [N, 3]
    rgb: np.ndarray  # [N, 3]
    superpoint: np.ndarray | None  # [N], unless masks are made of voxels
    point_voxel: np.ndarray  # [N]
    point_token: np.ndarray  # [N]
    point_instance: np.ndarray  # [N] -1 on background
    classes: np.ndarray  # [I] -1 for an object of no scored class

    @property
    def tokens(self) -> int:
        return int(self.point_token.max()) + 1

    @property
    def pooled(self) -> np.ndarray | slice:
        """The points that stand for their tokens, in features and in targets."""
        return self.voxel_point if self.settings.pooling == "voxels" else slice(None)


@dataclass(frozen=True)
class Sampler:
    settings: InputSettings
    class_ids: list[int]
    superpoint_pooling: bool = True
    augmentation: AugmentationSettings | None = None

    def __call__(self, scene: Scene, seed: tuple[int, ...] = ()) -> Sample:
        settings, augmentation = self.settings, self.augmentation
        random = np.random.default_rng(seed)
        if augmentation:
            scene = self._thinned(scene, augmentation, random)
        xyz = _centred(scene.xyz)
        scale = np.float32(1 / settings.voxel_size)
        if (extent := np.ptp(bounds(xyz), axis=0).max()) * scale > MAX_EXTENT / 4:
            raise InputError(f"it spans {extent:,.0f} m, over the limit of {MAX_EXTENT / 4 / scale:,.0f} m")

        rgb, tint = scene.rgb, np.zeros(3)
        gridded = scene.xyz if settings.grid == "scan" else xyz  # the positions that decide the voxels
        if augmentation:
            xyz, gridded = move(xyz, augmentation, random)
            rgb = recolour(rgb, augmentation, random)
            tint = random.normal(0, augmentation.colour_shift, 3)
            if augmentation.max_points and len(xyz) > augmentation.max_points:
                kept = crop(gridded * scale, augmentation, random)
                scene, xyz, gridded, rgb = scene.subset(kept), xyz[kept], gridded[kept], rgb[kept]

        coords, cells, point_voxel, first = self._voxelize(gridded)
        if settings.voxel_features == "mean":
            colour, position = (group_means(values, point_voxel, len(coords)) for values in (rgb, xyz))
        else:
            colour, position = rgb.take(first, 0), xyz.take(first, 0)
        colour = (colour / 255 - settings.colour_mean) / settings.colour_deviation + tint
        instance, classes = self._objects(scene, first)
        return Sample(
            settings=settings,
            coords=coords,
            cells=cells,
            features=input_features(settings, coords, colour, position),
            voxel_xyz=position,
            voxel_point=first,
            xyz=xyz,
            rgb=rgb,
            superpoint=scene.superpoint if self.superpoint_pooling else None,
            point_voxel=point_voxel,
            point_token=self._tokens(scene.superpoint, point_voxel, first),
            point_instance=instance,
            classes=classes,
        )

    def _thinned(self, scene: Scene, augmentation: AugmentationSettings, random: np.random.Generator) -> Scene:
        if self.settings.interleave > 1:
            count = -(-len(scene.xyz) // self.settings.interleave)
            scene = scene.subset(np.sort(random.choice(len(scene.xyz), count, replace=False, shuffle=False)))
        if augmentation.crop_metres:
            scene = scene.subset(square_crop(scene.xyz, augmentation.crop_metres, augmentation.crop_min_points, random))
        return scene

    def _voxelize(self, xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray | None, np.ndarray, np.ndarray]:
        """A `Sample`'s coords, cells, point_voxel and voxel_point."""
        settings = self.settings
        if settings.grid == "scan":
            position = np.floor(xyz / settings.voxel_size)
        else:
            position = xyz * np.float32(1 / settings.voxel_size)
        if settings.interleave > 1 and not self.augmentation:
            # The parts are stacked so far apart that no convolution reaches from one to the next.
            storey = (np.ptp(position[:, 2]) // COARSEST_STRIDE + 3) * COARSEST_STRIDE
            position[:, 2] += storey * (np.arange(len(xyz)) % settings.interleave)
        coords, point_voxel, first = voxelize(position)
        if settings.grid == "scene":
            return coords, None, point_voxel, first
        low = bounds(position)[0].astype(np.int64)
        return coords + (low % COARSEST_STRIDE).astype(np.int32), coords + low, point_voxel, first

    def _tokens(self, superpoint: np.ndarray, point_voxel: np.ndarray, first: np.ndarray) -> np.ndarray:
        """[N]. Pooled by voxels, a point has the token of its voxel, and a superpoint without a voxel has none."""
        if not self.superpoint_pooling:
            return point_voxel
        return renumbered(superpoint[first])[point_voxel] if self.settings.pooling == "voxels" else superpoint

    def _objects(self, scene: Scene, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A `Sample`'s point_instance and classes. Pooled by voxels, an object without a voxel is left out."""
        if scene.label is None:
            return np.full(len(scene.xyz), -1), np.empty(0, np.int64)
        instance, classes = scene.objects(self.class_ids, self.settings.background_labels)
        if self.settings.pooling == "points":
            return instance, classes
        seen = np.bincount(instance[first] + 1, minlength=len(classes) + 1)[1:] > 0
        return np.append(np.where(seen, seen.cumsum() - 1, -1), -1)[instance], classes[seen]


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
