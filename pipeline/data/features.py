"""What a backbone reads of each voxel."""

import numpy as np

from ..geometry.voxel_normals import voxel_normals
from ..settings import InputSettings

CHANNELS = {"colour": 3, "position": 3, "normal": 3, "plane": 6, "height": 1, "offset": 3}
BELOW_THE_FLOOR = 0.03  # the share of a scene's voxels that may be
HIGHEST = 3.0  # metres. Greater heights are all alike.


def input_channels(settings: InputSettings) -> int:
    return sum(CHANNELS[name] for name in settings.features)


def input_features(settings: InputSettings, coords: np.ndarray, colour: np.ndarray, xyz: np.ndarray) -> np.ndarray:
    """[V, C], from the voxels' sorted coordinates, normalised colours and positions, each [V, 3]."""
    named = {"colour": colour, "position": xyz}
    if {"normal", "plane"} & set(settings.features):
        normal = named["normal"] = voxel_normals(coords, xyz, settings.voxel_size)
        named["plane"] = np.hstack([normal**2, 2 * normal * np.roll(normal, 1, 1)])
    if "height" in settings.features:
        named["height"] = (xyz[:, 2:] - np.quantile(xyz[:, 2], BELOW_THE_FLOOR)).clip(None, HIGHEST) - 1
    if "offset" in settings.features:
        offset = xyz / settings.voxel_size - coords
        named["offset"] = 2 * offset - offset.min(0) - offset.max(0)
    return np.hstack([named[name] for name in settings.features], dtype=np.float32)
