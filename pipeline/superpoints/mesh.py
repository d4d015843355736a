"""Superpoints of a mesh, by the algorithm of ScanNet's Segmentator (Felzenszwalb and Huttenlocher, 2004)."""

import numpy as np
from numba import njit

from ..io.mesh import Mesh
from ..settings import MeshSuperpointSettings

BATCH = 1024


def mesh_superpoints(mesh: Mesh, settings: MeshSuperpointSettings) -> np.ndarray:
    """[N] labels from 0, in order of first appearance. A vertex without faces stays alone."""
    # The Segmentator works in float32, which survey coordinates survive only near the origin.
    xyz = mesh.xyz if mesh.xyz.dtype == np.float32 else (mesh.xyz - mesh.xyz.min(0)).astype(np.float32)
    normals = np.zeros_like(xyz)
    _vertex_normals(xyz, mesh.faces, normals)
    edges, weights = np.empty((mesh.faces.size, 2), np.int32), np.empty(mesh.faces.size, np.float32)
    _weighted_edges(xyz, normals, mesh.faces, edges, weights)
    return segment_graph(len(xyz), edges, weights, settings.threshold, settings.min_points)


def segment_graph(points: int, edges: np.ndarray, weights: np.ndarray, k: float, min_points: int) -> np.ndarray:
    """[N] labels of a graph with [E, 2] edges and [E] float32 weights."""
    keys, labels = np.empty(len(edges), np.int64), np.empty(points, np.int32)
    _sort_keys(weights.view(np.int32), keys)
    keys.sort()
    _merge(edges.view(np.int64)[:, 0], keys, np.float32(k), min_points, labels)
    return labels


@njit(cache=True, nogil=True)
def _vertex_normals(xyz: np.ndarray, faces: np.ndarray, normals: np.ndarray) -> None:
    """Running means of the unit face normals. They are not renormalised, so creases get short normals."""
    counts = np.zeros(len(xyz), np.float32)
    one = np.float32(1)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ux, uy, uz = xyz[b, 0] - xyz[a, 0], xyz[b, 1] - xyz[a, 1], xyz[b, 2] - xyz[a, 2]
        vx, vy, vz = xyz[c, 0] - xyz[a, 0], xyz[c, 1] - xyz[a, 1], xyz[c, 2] - xyz[a, 2]
        x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        length = np.sqrt(x * x + y * y + z * z)
        if length == 0:  # The Segmentator gets NaN here.
            continue
        unit = x / length, y / length, z / length
        for vertex in (a, b, c):
            counts[vertex] += one
            share = one / counts[vertex]
            for axis in range(3):
                normals[vertex, axis] = share * unit[axis] + (one - share) * normals[vertex, axis]


@njit(cache=True, nogil=True)
def _weighted_edges(
    xyz: np.ndarray, normals: np.ndarray, faces: np.ndarray, edges: np.ndarray, weights: np.ndarray
) -> None:
    for face in range(len(faces)):
        first, second, third = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        for side, (a, b) in enumerate(((first, second), (first, third), (third, second))):
            agreement = bulge = np.float32(0)
            for axis in range(3):
                agreement += normals[a, axis] * normals[b, axis]
                bulge += normals[b, axis] * (xyz[b, axis] - xyz[a, axis])
            weight, edge = np.float32(1) - agreement, 3 * face + side
            edges[edge, 0], edges[edge, 1] = a, b
            weights[edge] = weight * (weight if bulge > 0 else np.float32(1))  # Convex edges are cheaper.


@njit(cache=True, nogil=True)
def _sort_keys(weight_bits: np.ndarray, keys: np.ndarray) -> None:
    """Non-negative floats sort as their bits do. The edge's number below them settles ties alike on every machine."""
    for edge in range(len(keys)):
        keys[edge] = np.int64(max(weight_bits[edge], 0)) << 32 | edge


@njit(cache=True, nogil=True, inline="always")
def find_root(parent: np.ndarray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@njit(cache=True, nogil=True, inline="always")
def _join(parent: np.ndarray, size: np.ndarray, a: int, b: int) -> int:
    large, small = (a, b) if size[a] >= size[b] else (b, a)
    parent[small] = large
    size[large] += size[small]
    return large


@njit(cache=True, nogil=True)
def _merge(edges: np.ndarray, keys: np.ndarray, k: np.float32, min_points: int, labels: np.ndarray) -> None:
    """Sweeps the [E] edges, each two packed vertices, in the order of the sorted keys, which it overwrites."""
    points = len(labels)
    parent, size, threshold = np.empty(points, np.uint32), np.empty(points, np.int32), np.empty(points, np.float32)
    for point in range(points):
        parent[point], size[point], threshold[point], labels[point] = point, 1, k, -1
    ends, weights, rejected = np.empty((BATCH, 2), np.uint32), np.empty(BATCH, np.float32), 0
    fetched = np.empty(BATCH, np.int64)
    for start in range(0, len(keys), BATCH):
        # Most edges lie within a component by now. A pass without branches drops those, and its loads overlap.
        count, batch = 0, keys[start : start + BATCH]
        for edge, key in enumerate(batch):  # On their own, many more of these cache misses overlap.
            fetched[edge] = edges[np.uint32(key)]
        for key, packed in zip(batch, fetched):
            a, b = parent[parent[np.uint32(packed)]], parent[parent[np.uint32(packed >> 32)]]
            ends[count, 0], ends[count, 1], weights[count] = a, b, np.int32(key >> 32).view(np.float32)
            count += a != b
        for edge in range(count):
            a, b = find_root(parent, ends[edge, 0]), find_root(parent, ends[edge, 1])
            if a == b:
                continue
            if weights[edge] <= min(threshold[a], threshold[b]):
                root = _join(parent, size, a, b)
                threshold[root] = weights[edge] + k / np.float32(size[root])
            else:  # Only these can join two components in the second sweep.
                keys[rejected] = np.int64(b) << 32 | np.int64(a)
                rejected += 1
    for packed in keys[:rejected]:
        a, b = find_root(parent, np.uint32(packed)), find_root(parent, np.uint32(packed >> 32))
        if a != b and min(size[a], size[b]) < min_points:
            _join(parent, size, a, b)
    count = 0
    for point in range(points):
        root = find_root(parent, np.uint32(point))
        if labels[root] < 0:
            labels[root] = count
            count += 1
        labels[point] = labels[root]
