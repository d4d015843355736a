"""SPFormer's and Mask3D's augmentations."""

import numpy as np
from numba import njit

from ..geometry.voxels import bounds
from ..settings import AugmentationSettings

CROP_ATTEMPTS = 100


def move(xyz: np.ndarray, settings: AugmentationSettings, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """From centred [N, 3] points: where they go, and the positions that decide their voxels."""
    warped = xyz = xyz @ random_transform(settings, random)
    if settings.elastic_probability == 1 or random.random() < settings.elastic_probability:
        for granularity, magnitude in settings.elastic:
            warped = elastic(warped, granularity, magnitude, random, settings.elastic_spacing)
    xyz = warped if settings.elastic_moves_points else xyz
    if not settings.shift:
        return xyz, warped
    shift = (random.uniform(*bounds(xyz)) / 2).astype(np.float32)
    return xyz + shift, warped + shift


def recolour(rgb: np.ndarray, settings: AugmentationSettings, random: np.random.Generator) -> np.ndarray:
    """Brightness, contrast and a shift of each channel, on [N, 3] colours from 0 to 255."""
    if not (settings.brightness or settings.contrast or settings.rgb_shift):
        return rgb
    contrast, brightness = random.uniform(-1, 1, 2) * (settings.contrast, settings.brightness)
    levels = (np.arange(256) * (1 + contrast) + 255 * brightness).clip(0, 255)
    table = (levels + random.uniform(-1, 1, (3, 1)) * settings.rgb_shift).clip(0, 255).astype(np.uint8)
    return np.stack([table[channel].take(rgb[:, channel]) for channel in range(3)], 1)


def random_transform(settings: AugmentationSettings, random: np.random.Generator) -> np.ndarray:
    """A [3, 3] matrix for row vectors."""
    matrix = np.eye(3) + random.normal(0, settings.jitter, (3, 3))
    for axis in np.flatnonzero([settings.flip, settings.flip_y]):
        matrix[axis, axis] *= random.choice((-1, 1))
    if settings.scale:
        matrix = matrix * (1 + random.uniform(-settings.scale, settings.scale, 3))
    if settings.rotate:
        matrix = matrix @ _rotation(0, 1, random.uniform(0, 2 * np.pi))
    if settings.tilt:
        about_x, about_y = random.uniform(-settings.tilt, settings.tilt, 2)
        matrix = matrix @ _rotation(1, 2, about_x) @ _rotation(2, 0, about_y)
    return matrix.astype(np.float32)


def _rotation(source: int, target: int, angle: float) -> np.ndarray:
    matrix = np.eye(3)
    matrix[np.ix_((source, target), (source, target))] = (np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))
    return matrix


def elastic(
    xyz: np.ndarray, granularity: float, magnitude: float, random: np.random.Generator, spacing: int = 2
) -> np.ndarray:
    """Moves [N, 3] points by smooth noise, on a lattice around the origin with nodes `spacing` granularities apart."""
    nodes = (np.abs(bounds(xyz)).max(0) // (granularity * spacing / 2)).astype(int) + 3
    noise = random.standard_normal((*nodes, 3), np.float32)
    for axis in (0, 1, 2, 0, 1, 2):
        source = noise.swapaxes(0, axis)
        blurred = source.copy(order="K")
        blurred[1:] += source[:-1]
        blurred[:-1] += source[1:]
        noise = blurred.swapaxes(0, axis)
    moved = xyz.copy()
    _displace(moved, np.ascontiguousarray(noise * np.float32(magnitude / 3**6)), spacing * granularity)
    return moved


def square_crop(xyz: np.ndarray, side: float, min_points: int, random: np.random.Generator) -> np.ndarray:
    """The rows of [N, 3] points in a square column, within a quarter of the scene's extent from its centre.

    A scene in which no such square holds `min_points` is kept whole.
    """
    low, high = bounds(xyz)[:, :2]
    for _ in range(CROP_ATTEMPTS if len(xyz) >= min_points else 0):
        centre = low + (high - low) * random.uniform(0.25, 0.75, 2)
        kept = np.flatnonzero((abs(xyz[:, 0] - centre[0]) <= side / 2) & (abs(xyz[:, 1] - centre[1]) <= side / 2))
        if len(kept) >= min_points:
            return kept
    return np.arange(len(xyz))


def crop(position: np.ndarray, settings: AugmentationSettings, random: np.random.Generator) -> np.ndarray:
    """The rows of [N, 3] voxel positions inside a random window, shrunk until few enough are left."""
    assert settings.max_points
    low, high = bounds(position)
    window = np.full(3, float(settings.crop_voxels))
    for _ in range(15):
        corner = low + np.maximum(high - low - window, 0) * random.random(3)
        kept = np.flatnonzero(((position >= corner) & (position <= corner + window)).all(1))
        if 0 < len(kept) <= settings.max_points:
            return kept
        window[:2] -= settings.crop_voxels / 16
    # Every window was empty or too full, where the released loop would never end or keep nothing.
    distance = np.abs(position - random.choice(position))[:, :2].max(1)
    return np.sort(np.argsort(distance, kind="stable")[: settings.max_points])


@njit(cache=True, nogil=True, fastmath=True)
def _displace(xyz: np.ndarray, noise: np.ndarray, spacing: float) -> None:
    """Adds the trilinear lookup of noise [X, Y, Z, 3], whose lattice is centred on the origin."""
    for point in range(len(xyz)):
        x = xyz[point, 0] / spacing + (noise.shape[0] - 1) / 2
        y = xyz[point, 1] / spacing + (noise.shape[1] - 1) / 2
        z = xyz[point, 2] / spacing + (noise.shape[2] - 1) / 2
        i, j, k = int(x), int(y), int(z)
        u, v, w = x - i, y - j, z - k
        for axis in range(3):
            shift = 0.0
            for di in range(2):
                for dj in range(2):
                    along_z = (1 - w) * noise[i + di, j + dj, k, axis] + w * noise[i + di, j + dj, k + 1, axis]
                    shift += (u if di else 1 - u) * (v if dj else 1 - v) * along_z
            xyz[point, axis] += shift
