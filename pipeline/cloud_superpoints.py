"""Superpoints of a cloud without faces: the Segmentator's merging, on a graph of nearest neighbours."""

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from .settings import CloudSuperpointSettings
from .superpoints import segment_graph
from .voxels import group_means, voxelize

EDGES_PER_POINT = 6
MAX_REACH = 3  # times the usual distance to the farthest neighbour; a longer edge would bridge a gap


def cloud_superpoints(xyz: np.ndarray, rgb: np.ndarray, settings: CloudSuperpointSettings) -> np.ndarray:
    """[N] labels from 0."""
    xyz = (xyz - xyz[0]).astype(np.float32)
    cells, point_cell, _ = voxelize(xyz / np.float32(settings.spacing))
    if len(cells) == 1:
        return np.zeros(len(xyz), np.int32)
    centres, colours = group_means(xyz, point_cell, len(cells)), group_means(rgb, point_cell, len(cells)) / 255
    tree = KDTree(centres, balanced_tree=False, compact_nodes=False)
    distances, neighbours = tree.query(centres, min(settings.neighbours + 1, len(cells)))
    normals = _normals(centres, neighbours)

    near, far = np.nonzero(distances[:, 1 : EDGES_PER_POINT + 1] <= MAX_REACH * np.median(distances[:, -1]))
    edges = np.stack([near, neighbours[near, far + 1]], 1).astype(np.int32)
    weights = _edge_weights(normals, colours, edges, settings.colour_weight)
    return segment_graph(len(cells), edges, weights, settings.threshold, settings.min_points)[point_cell]


@njit(cache=True, nogil=True, fastmath=True)
def _normals(xyz: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """[N, 3] unoriented directions of least spread; zero where there is no such direction."""
    normals, mean, c = np.zeros(xyz.shape, np.float32), np.empty(3), np.empty((3, 3))
    count = neighbours.shape[1]
    for point in range(len(xyz)):
        mean[:], c[:] = 0, 0
        for other in neighbours[point]:
            for i in range(3):
                mean[i] += xyz[other, i] / count
        for other in neighbours[point]:
            for i in range(3):
                for j in range(3):
                    c[i, j] += (xyz[other, i] - mean[i]) * (xyz[other, j] - mean[j])
        # The covariance's adjugate has the normal as its dominant direction; squaring leaves only that.
        xx, yy, zz = (
            c[1, 1] * c[2, 2] - c[1, 2] ** 2,
            c[0, 0] * c[2, 2] - c[0, 2] ** 2,
            c[0, 0] * c[1, 1] - c[0, 1] ** 2,
        )
        xy, xz = c[0, 2] * c[1, 2] - c[0, 1] * c[2, 2], c[0, 1] * c[1, 2] - c[0, 2] * c[1, 1]
        yz = c[0, 1] * c[0, 2] - c[0, 0] * c[1, 2]
        if xx + yy + zz < 1e-30:
            continue
        for _ in range(5):
            s = 1 / (xx + yy + zz) ** 2
            xx, yy, zz, xy, xz, yz = (
                s * (xx * xx + xy * xy + xz * xz), s * (xy * xy + yy * yy + yz * yz), s * (xz * xz + yz * yz + zz * zz),
                s * (xx * xy + xy * yy + xz * yz), s * (xx * xz + xy * yz + xz * zz), s * (xy * xz + yy * yz + yz * zz),
            )  # fmt: skip
        x, y, z = (xx, xy, xz) if xx >= max(yy, zz) else (xy, yy, yz) if yy >= zz else (xz, yz, zz)
        length = np.sqrt(x * x + y * y + z * z)
        normals[point, 0], normals[point, 1], normals[point, 2] = x / length, y / length, z / length
    return normals


@njit(cache=True, nogil=True)
def _edge_weights(normals: np.ndarray, colours: np.ndarray, edges: np.ndarray, colour_weight: float) -> np.ndarray:
    weights = np.empty(len(edges), np.float32)
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        agreement = contrast = 0.0
        for axis in range(3):
            agreement += normals[a, axis] * normals[b, axis]
            contrast += (colours[a, axis] - colours[b, axis]) ** 2
        weights[edge] = 1 - abs(agreement) + colour_weight * contrast
    return weights
