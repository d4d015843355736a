"""Superpoints of a cloud without faces: neighbouring regions merge by Ward's criterion, then trade border points."""

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from ..geometry.normals import region_normals, sharp_normals
from ..geometry.voxels import group_means, voxelize
from ..settings import CloudSuperpointSettings
from .mesh import find_root

# A point's features: its normal's outer product (xx, yy, zz, xy, yz, zx), lightness, chroma, and position.
LIGHTNESS, CHROMA, DARK = 3.3, 4.8, 0.27
POSITION = np.array([0.28, 0.28, 0.45], np.float32)
FEATURES = 13
EDGES_PER_POINT = 5
MAX_REACH = 3.5  # times the usual distance to the farthest neighbour; a longer edge would bridge a gap
COST_PER_THRESHOLD = 172
OFF_PLANE = 900  # the cost of a square metre between a region and its larger neighbour's plane
LEVEL_DISCOUNT = 1.8  # Objects seldom meet within a level surface, as a door and its wall do in an upright one.
ROUND_GROWTH, BORDER_PASSES, BORDER_OFF_PLANE, BORDER_AGREEMENT = 1.8, 2, 30_000, 0.04


def cloud_superpoints(xyz: np.ndarray, rgb: np.ndarray, settings: CloudSuperpointSettings) -> np.ndarray:
    """[N] labels from 0."""
    xyz = (xyz - xyz[0]).astype(np.float32)
    cells, point_cell, _ = voxelize(xyz / np.float32(settings.spacing))
    if len(cells) == 1:
        return np.zeros(len(xyz), np.int32)
    xyz, colours = group_means(xyz, point_cell, len(cells)), group_means(rgb, point_cell, len(cells)) / 255
    tree = KDTree(xyz, balanced_tree=False, compact_nodes=False)
    distances, neighbours = tree.query(xyz, min(settings.neighbours + 1, len(xyz)))
    features = _features(xyz, sharp_normals(xyz, neighbours), colours, settings.colour_weight)
    near = distances[:, : EDGES_PER_POINT + 1] <= MAX_REACH * np.median(distances[:, -1])
    graph = np.where(near, neighbours[:, : EDGES_PER_POINT + 1], neighbours[:, :1]).astype(np.int32)

    labels, limit = np.arange(len(xyz), dtype=np.int32), COST_PER_THRESHOLD * settings.threshold
    for last, rounds in ((limit / 12, 8), (limit / 3.5, 3), (limit, 3)):
        labels = _merged(features, graph, labels, last / ROUND_GROWTH ** np.arange(rounds)[::-1], len(xyz) + 1)
        for _ in range(BORDER_PASSES):
            means = group_means(features, labels, labels.max() + 1)
            planes = region_normals(xyz, labels, means[:, 10:] / POSITION)
            labels = _numbered(_trade_borders(features, graph[:, :-1], labels, means, planes))
    return _merged(features, graph, labels, limit * 4.0 ** np.array([1, 2, 3, 99]), settings.min_points)[point_cell]


def _features(xyz: np.ndarray, normals: np.ndarray, colours: np.ndarray, colour_weight: float) -> np.ndarray:
    """[N, FEATURES], scaled so that plain squared distances are costs."""
    grey = colours.mean(1, keepdims=True)
    colour = colour_weight**0.5 * np.hstack([LIGHTNESS * grey**0.5, CHROMA * (colours - grey) / (grey + DARK)])
    return np.hstack([normals**2, 2**0.5 * normals * np.roll(normals, -1, 1), colour, POSITION * xyz], dtype=np.float32)


def _numbered(labels: np.ndarray) -> np.ndarray:
    return ((np.bincount(labels) > 0).cumsum(dtype=np.int32) - 1)[labels]


def _merged(features: np.ndarray, graph: np.ndarray, labels: np.ndarray, limits: np.ndarray, below: int) -> np.ndarray:
    sizes = np.bincount(labels).astype(np.float32)
    return _numbered(_merge(group_means(features, labels, len(sizes)), sizes, graph, labels, limits, below))[labels]


@njit(cache=True, nogil=True, fastmath=True)
def _merge(
    means: np.ndarray, sizes: np.ndarray, graph: np.ndarray, labels: np.ndarray, limits: np.ndarray, below: int
) -> np.ndarray:
    """Each region's root, after a sweep of the edges for each rising limit. One of a pair must be `below` in size."""
    parent, edges, count = np.arange(len(means)), np.empty((graph.size, 2), np.int32), 0
    for point in range(len(graph)):
        for other in graph[point]:
            edges[count, 0], edges[count, 1] = labels[point], labels[other]
            count += labels[point] != labels[other]
    for limit in limits:
        left = 0
        for edge in range(count):
            a, b = find_root(parent, edges[edge, 0]), find_root(parent, edges[edge, 1])
            a, b = (a, b) if sizes[a] >= sizes[b] else (b, a)
            if a == b or sizes[b] >= below:
                continue
            share = sizes[b] / (sizes[a] + sizes[b])
            if _cost(means, a, b) * sizes[a] * share < limit * (
                1 + LEVEL_DISCOUNT * min(means[a, 2], means[b, 2]) ** 4
            ):
                for feature in range(FEATURES):
                    means[a, feature] += share * (means[b, feature] - means[a, feature])
                parent[b], sizes[a] = a, sizes[a] + sizes[b]
            else:
                edges[left, 0], edges[left, 1] = a, b
                left += 1
        count = left
    for region in range(len(parent)):
        parent[region] = find_root(parent, region)
    return parent


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _cost(means: np.ndarray, large: int, small: int) -> float:
    cost = 0.0
    for feature in range(FEATURES):
        cost += (means[large, feature] - means[small, feature]) ** 2
    for i in range(3):
        j = (i + 1) % 3
        u = (means[large, 10 + i] - means[small, 10 + i]) / POSITION[i]
        v = (means[large, 10 + j] - means[small, 10 + j]) / POSITION[j]
        cost += OFF_PLANE * (means[large, i] * u * u + 2**0.5 * means[large, 3 + i] * u * v)
    return cost


@njit(cache=True, nogil=True, fastmath=True)
def _trade_borders(
    features: np.ndarray, graph: np.ndarray, labels: np.ndarray, means: np.ndarray, planes: np.ndarray
) -> np.ndarray:
    """Gives each point to the neighbouring region that it fits best."""
    traded = labels.copy()
    for point in range(len(graph)):
        least = 1e30
        for other in graph[point]:
            region, cost, height = labels[other], 0.0, 0.0
            if region == traded[point] and least < 1e30:
                continue
            for feature in range(FEATURES):
                cost += (features[point, feature] - means[region, feature]) ** 2
            for i in range(3):
                height += (features[point, 10 + i] - means[region, 10 + i]) / POSITION[i] * planes[region, i]
            for witness in graph[point, 1:]:
                cost -= BORDER_AGREEMENT * (labels[witness] == region)
            cost += BORDER_OFF_PLANE * height * height
            traded[point] = region if cost < least else traded[point]
            least = min(least, cost)
    return traded
