"""How to draw a cloud so that it looks like surfaces."""

import numpy as np
from scipy.spatial import KDTree

from .voxel_normals import voxel_normals
from .voxels import group_means, voxelize

LIGHT = np.array([0.48, -0.24, 0.84], np.float32)
AMBIENT = 0.58


def dot_radius(xyz: np.ndarray) -> float:
    """In metres. Dots of this size around the [N, 3] points leave few gaps."""
    tree = KDTree(xyz, balanced_tree=False, compact_nodes=False)
    distances = tree.query(xyz[:: len(xyz) // 1000 + 1], [min(5, len(xyz))])[0]
    return max(0.85 * float(np.median(distances)), 1e-3)


def lighting(xyz: np.ndarray, radius: float) -> np.ndarray:
    """[N] up to 1, from the direction of each point's surface. z is up."""
    size = max(1.5 * radius, 0.04)
    cells, point_cell, _ = voxelize((xyz / size).astype(np.float32))
    normals = voxel_normals(cells, group_means(xyz, point_cell, len(cells)), size)
    return (AMBIENT + (1 - AMBIENT) * abs(normals @ LIGHT) / LIGHT[2]).clip(0, 1)[point_cell]
