"""SPFormer's augmentations."""

import numpy as np
from numba import njit

from .settings import AugmentationSettings


def random_transform(settings: AugmentationSettings, random: np.random.Generator) -> np.ndarray:
    """A [3, 3] matrix for row vectors."""
    matrix = np.eye(3) + random.normal(0, settings.jitter, (3, 3))
    if settings.flip:
        matrix[0, 0] *= random.choice((-1, 1))
    if settings.rotate:
        angle = random.uniform(0, 2 * np.pi)
        matrix = matrix @ [[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]]
    return matrix.astype(np.float32)


def elastic(xyz: np.ndarray, granularity: float, magnitude: float, random: np.random.Generator) -> np.ndarray:
    """Moves [N, 3] points by smooth noise, on a lattice of twice the granularity around the origin."""
    nodes = (np.abs(bounds(xyz)).max(0) // granularity).astype(int) + 3
    noise = random.standard_normal((*nodes, 3), np.float32)
    for axis in (0, 1, 2, 0, 1, 2):
        source = noise.swapaxes(0, axis)
        blurred = source.copy(order="K")
        blurred[1:] += source[:-1]
        blurred[:-1] += source[1:]
        noise = blurred.swapaxes(0, axis)
    moved = xyz.copy()
    _displace(moved, np.ascontiguousarray(noise * np.float32(magnitude / 3**6)), 2 * granularity)
    return moved


def crop(position: np.ndarray, settings: AugmentationSettings, random: np.random.Generator) -> np.ndarray:
    """The rows of [N, 3] voxel positions inside a random window, shrunk until few enough are left."""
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


@njit(cache=True, nogil=True)
def bounds(xyz: np.ndarray) -> np.ndarray:
    """[2, 3]; NumPy is ten times slower along this axis."""
    box = np.empty((2, 3), xyz.dtype)
    for axis in range(3):
        low = high = xyz[0, axis]
        for point in range(len(xyz)):
            low, high = min(low, xyz[point, axis]), max(high, xyz[point, axis])
        box[0, axis], box[1, axis] = low, high
    return box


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
