"""Superpoints of a mesh, by the algorithm of ScanNet's Segmentator (Felzenszwalb and Huttenlocher, 2004)."""

import numpy as np
from numba import njit

from .mesh import Mesh
from .settings import MeshSuperpointSettings


def mesh_superpoints(mesh: Mesh, settings: MeshSuperpointSettings) -> np.ndarray:
    """[N] labels from 0, in order of first appearance. A vertex without faces stays alone."""
    # The Segmentator works in float32, which survey coordinates survive only near the origin.
    xyz = mesh.xyz if mesh.xyz.dtype == np.float32 else (mesh.xyz - mesh.xyz.min(0)).astype(np.float32)
    edges = np.ascontiguousarray(mesh.faces[:, [0, 1, 0, 2, 2, 1]]).reshape(-1, 2)
    normals, weights = np.zeros_like(xyz), np.empty(len(edges), np.float32)
    _vertex_normals(xyz, mesh.faces, normals)
    _edge_weights(xyz, normals, edges, weights)
    return segment_graph(len(xyz), edges, weights, settings.threshold, settings.min_points)


def segment_graph(points: int, edges: np.ndarray, weights: np.ndarray, k: float, min_points: int) -> np.ndarray:
    """[N] labels of a graph with [E, 2] edges and [E] float32 weights."""
    # Non-negative floats sort as their bits do. With the edge's number below them, one fast sort
    # of plain integers orders the edges and settles ties the same way on every machine.
    keys = np.empty((len(edges), 2), np.uint32)
    keys[:, 0], keys[:, 1] = np.arange(len(edges), dtype=np.uint32), np.maximum(weights, 0).view(np.uint32)
    keys.view(np.uint64).sort(0)
    labels = np.empty(points, np.int32)
    order = keys[:, 0].copy()
    _merge(edges.take(order, 0), weights.take(order), np.float32(k), min_points, labels)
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
def _edge_weights(xyz: np.ndarray, normals: np.ndarray, edges: np.ndarray, weights: np.ndarray) -> None:
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        agreement = bulge = np.float32(0)
        for axis in range(3):
            agreement += normals[a, axis] * normals[b, axis]
            bulge += normals[b, axis] * (xyz[b, axis] - xyz[a, axis])
        weight = np.float32(1) - agreement
        weights[edge] = weight * (weight if bulge > 0 else np.float32(1))  # Convex edges are cheaper.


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
def _merge(edges: np.ndarray, weights: np.ndarray, k: np.float32, min_points: int, labels: np.ndarray) -> None:
    """Sweeps the sorted edges, which it overwrites."""
    points = len(labels)
    parent, size, threshold = np.empty(points, np.int32), np.empty(points, np.int32), np.empty(points, np.float32)
    for point in range(points):
        parent[point], size[point], threshold[point], labels[point] = point, 1, k, -1
    rejected = 0
    for edge in range(len(edges)):
        a, b = find_root(parent, edges[edge, 0]), find_root(parent, edges[edge, 1])
        if a == b:
            continue
        if weights[edge] <= threshold[a] and weights[edge] <= threshold[b]:
            root = _join(parent, size, a, b)
            threshold[root] = weights[edge] + k / np.float32(size[root])
        else:  # Only these can join two components in the second sweep.
            edges[rejected, 0], edges[rejected, 1] = a, b
            rejected += 1
    for edge in range(rejected):
        a, b = find_root(parent, edges[edge, 0]), find_root(parent, edges[edge, 1])
        if a != b and (size[a] < min_points or size[b] < min_points):
            _join(parent, size, a, b)
    count = 0
    for point in range(points):
        root = find_root(parent, point)
        if labels[root] < 0:
            labels[root] = count
            count += 1
        labels[point] = labels[root]
