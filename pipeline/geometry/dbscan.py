"""Mask3D's DBSCAN. With one point as the smallest cluster, it finds connected components."""

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from ..superpoints.mesh import find_root
from .voxels import majority, voxelize


class Dbscan:
    """Clusters many subsets of one cloud, sharing a grid whose cells are each connected within."""

    def __init__(self, xyz: np.ndarray, eps: float) -> None:
        xyz = xyz.astype(np.float64)
        cells, cell, _ = voxelize(xyz / (0.57 * eps))  # A cell's diagonal is just under eps.
        self.order = np.argsort(cell, kind="stable")
        self.xyz, self.cell, self.eps = xyz[self.order], cell[self.order], eps
        pairs = KDTree(cells).query_pairs(2, p=np.inf, output_type="ndarray")
        # Near cells go first: they join at once, and most far pairs then need no look.
        self.pairs = pairs[np.argsort(np.square(cells[pairs[:, 0]] - cells[pairs[:, 1]]).sum(1), kind="stable")]

    def __call__(self, members: np.ndarray) -> np.ndarray:
        """[N] cluster numbers from 0 for the `members` [N], and -1 elsewhere."""
        rows = np.flatnonzero(members[self.order])
        labels = np.full(len(members), -1)
        labels[self.order[rows]] = self.of_rows(rows)
        return labels

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        """The cluster numbers of a subset, given as rising places in `order`."""
        cell = self.cell[rows]
        return _connect(self.xyz.take(rows, 0), cell, self.cell[-1] + 1, self.pairs, self.eps)[cell]


def split_masks(
    masks: np.ndarray, xyz: np.ndarray, point_voxel: np.ndarray, point_token: np.ndarray, eps: float
) -> tuple[np.ndarray, np.ndarray]:
    """Splits [Q, S] masks into parts: each one's source mask [P], and its tokens [P, S].

    A mask is clustered as one point for each voxel and token. A token goes to the part with over half of these.
    """
    tokens = masks.shape[1]
    _, first = np.unique(point_voxel * tokens + point_token, return_index=True)
    cluster = Dbscan(xyz[first], eps)
    token = point_token[first[cluster.order]].astype(np.int64)
    sources, parts = [], [np.empty((0, tokens), bool)]
    for source in np.flatnonzero(masks.any(1)):
        rows = np.flatnonzero(masks[source].take(token))
        part = majority(token[rows], cluster.of_rows(rows), tokens)
        parts.append(part == np.unique(part[part >= 0])[:, None])
        sources += [source] * len(parts[-1])
    return np.array(sources, np.int64), np.concatenate(parts)


def split_voxel_masks(
    masks: np.ndarray, xyz: np.ndarray, voxel_point: np.ndarray, voxel_token: np.ndarray, eps: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Splits [Q, S] masks voxel by voxel, as the released Mask3D does. A token that is cut becomes several.

    Returns each part's source mask [P], its new tokens [P, S'], and each voxel's new token [V]. A mask's parts are in
    the order of their first points, which decides between equal scores.
    """
    cluster, token = Dbscan(xyz, eps), voxel_token.astype(np.int64)
    clusters = {}
    for source in np.flatnonzero(masks.any(1)):
        labels = clusters[source] = cluster(masks[source][voxel_token]).astype(np.int32)
        label_of = np.empty(token.max() + 1, np.int32)
        label_of[token] = labels
        if (label_of[token] != labels).any():
            token = np.unique(token * (labels.max() + 2) + labels + 1, return_inverse=True)[1]
    in_file_order = np.argsort(voxel_point)
    first = np.unique(token[in_file_order], return_index=True)[1]  # each token's first voxel, in that order
    by_token, in_turn = in_file_order[first], in_file_order[np.sort(first)]
    sources, parts = [], [np.empty((0, len(first)), bool)]
    for source, labels in clusters.items():
        numbers, met = np.unique(labels[in_turn], return_index=True)
        numbers = numbers[np.argsort(met)]
        parts.append(labels[by_token] == numbers[numbers >= 0, None])
        sources += [source] * len(parts[-1])
    return np.array(sources, np.int64), np.concatenate(parts), token


@njit(cache=True, nogil=True)
def _connect(xyz: np.ndarray, cell: np.ndarray, cells: int, pairs: np.ndarray, eps: float) -> np.ndarray:
    """Each cell's cluster, for points that are sorted by cell."""
    start, end, parent = np.zeros(cells, np.int64), np.zeros(cells, np.int64), np.arange(cells)
    low, high = np.full((cells, 3), np.inf), np.full((cells, 3), -np.inf)
    for point in range(len(xyz)):
        c = cell[point]
        start[c], end[c] = start[c] if end[c] else point, point + 1
        for axis in range(3):
            low[c, axis], high[c, axis] = min(low[c, axis], xyz[point, axis]), max(high[c, axis], xyz[point, axis])
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        if end[a] and end[b]:
            root_a, root_b = find_root(parent, a), find_root(parent, b)
            if root_a != root_b and _touch(xyz[start[a] : end[a]], xyz[start[b] : end[b]], low[b], high[b], eps):
                parent[root_a] = root_b
    label, count = np.full(cells, -1), 0
    for c in np.flatnonzero(end):
        root = find_root(parent, c)
        if label[root] < 0:
            label[root], count = count, count + 1
        label[c] = label[root]
    return label


@njit(cache=True, nogil=True)
def _touch(ours: np.ndarray, theirs: np.ndarray, low: np.ndarray, high: np.ndarray, eps: float) -> bool:
    """Whether any two points are within eps; `low` and `high` bound theirs."""
    for i in range(len(ours)):
        x, y, z = ours[i, 0], ours[i, 1], ours[i, 2]
        dx, dy, dz = max(low[0] - x, x - high[0], 0), max(low[1] - y, y - high[1], 0), max(low[2] - z, z - high[2], 0)
        if dx * dx + dy * dy + dz * dz <= eps * eps:
            for j in range(len(theirs)):
                if (x - theirs[j, 0]) ** 2 + (y - theirs[j, 1]) ** 2 + (z - theirs[j, 2]) ** 2 <= eps * eps:
                    return True
    return False
