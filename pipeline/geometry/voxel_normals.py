"""Normals as an input feature. They are fitted after augmentation, and in one way for meshes and clouds."""

import numpy as np
from numba import njit

from superseg.model.sparse.rules import neighbour_table, pack

from .normals import least_spread

FINE = 0.04  # metres. Below this, a voxel's direct neighbours hold too few of a scan's points.


def voxel_normals(coords: np.ndarray, xyz: np.ndarray, voxel_size: float) -> np.ndarray:
    """For sorted [V, 3] coordinates at [V, 3] positions: [V, 3] normals of the planes through each one's neighbours.

    They face the scene's middle, from where most of a room is seen. A voxel with no plane around it gets zeros.
    """
    neighbours = neighbour_table(pack(np.insert(coords, 0, 0, 1)), 5 if voxel_size < FINE else 3)
    normals = _fit(xyz, neighbours)
    facing = np.einsum("vi,vi->v", normals, xyz.mean(0, np.float64) - xyz) >= 0
    return np.where(facing[:, None], normals, -normals)


@njit(cache=True, nogil=True, fastmath=True)
def _fit(xyz: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """`neighbours` is [K, V], with -1 for none."""
    normals = np.empty(xyz.shape, np.float32)
    sums, spread = np.empty(3), np.empty((3, 3))
    for voxel in range(len(xyz)):
        sums[:], spread[:], count = 0, 0, 0
        for other in neighbours[:, voxel]:
            if other >= 0:
                count += 1
                for i in range(3):
                    offset = np.float64(xyz[other, i] - xyz[voxel, i])
                    sums[i] += offset
                    for j in range(3):
                        spread[i, j] += offset * (xyz[other, j] - xyz[voxel, j])
        for i in range(3):
            for j in range(3):
                spread[i, j] -= sums[i] * sums[j] / count
        normals[voxel, 0], normals[voxel, 1], normals[voxel, 2] = least_spread(spread) if count > 2 else (0.0, 0.0, 0.0)
    return normals
