"""Grouping points, by grid cell or otherwise."""

import numpy as np
from numba import njit

from ..errors import InputError


def voxelize(position: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """[N, 3] positions in voxel units to sorted [V, 3] coordinates, each point's voxel, each voxel's first point."""
    keys = _checked_keys(position)
    return _number_voxels(keys, np.argsort(keys))


def count_voxels(position: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(_checked_keys(position)))))


def _checked_keys(position: np.ndarray) -> np.ndarray:
    low, high = bounds(position)
    if (high - low).max() >= 2**20:
        raise InputError(f"it spans more than {2**20:,} grid cells: are its units metres?")
    return _voxel_keys(position, low)


@njit(cache=True, nogil=True)
def _voxel_keys(position: np.ndarray, low: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(position), np.int64)
    for point in range(len(position)):
        for axis in range(3):
            keys[point] = keys[point] << 20 | int(position[point, axis] - low[axis])
    return keys


@njit(cache=True, nogil=True)
def _number_voxels(keys: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    coords, point_voxel = np.empty((len(keys), 3), np.int32), np.empty(len(keys), np.int64)
    first, voxel, previous = np.full(len(keys), len(keys)), -1, -1
    for point in order:
        key = keys[point]
        voxel += key != previous
        coords[voxel, 0], coords[voxel, 1], coords[voxel, 2] = key >> 40, key >> 20 & 0xFFFFF, key & 0xFFFFF
        point_voxel[point], first[voxel], previous = voxel, min(first[voxel], point), key
    return coords[: voxel + 1], point_voxel, first[: voxel + 1]


@njit(cache=True, nogil=True)
def group_means(values: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """[N, C] values to [groups, C] float32 means. Negative groups are left out."""
    sums, counts = np.zeros((groups, values.shape[1])), np.zeros(groups)
    for row in range(len(values)):
        if group[row] >= 0:
            counts[group[row]] += 1
            for channel in range(values.shape[1]):
                sums[group[row], channel] += values[row, channel]
    means = np.empty(sums.shape, np.float32)
    for row in range(groups):
        for channel in range(values.shape[1]):
            means[row, channel] = sums[row, channel] / max(counts[row], 1)
    return means


@njit(cache=True, nogil=True)
def group_boxes(xyz: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """[groups, 6] lowest, then highest corners. Negative groups are left out."""
    boxes = np.empty((groups, 6), xyz.dtype)
    for row in range(groups):
        for axis in range(3):
            boxes[row, axis], boxes[row, 3 + axis] = np.inf, -np.inf
    for point in range(len(xyz)):
        row = group[point]
        if row >= 0:
            for axis in range(3):
                boxes[row, axis] = min(boxes[row, axis], xyz[point, axis])
                boxes[row, 3 + axis] = max(boxes[row, 3 + axis], xyz[point, axis])
    return boxes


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


@njit(cache=True, nogil=True)
def majority(group: np.ndarray, instance: np.ndarray, groups: int) -> np.ndarray:
    """The instance that holds over half of each group's points, or -1: Boyer and Moore's vote."""
    leader, lead, margin = np.full(groups, -1), np.zeros(groups, np.int64), np.zeros(groups, np.int64)
    for point in range(len(group)):
        if lead[group[point]] == 0:
            leader[group[point]] = instance[point]
        lead[group[point]] += 1 if leader[group[point]] == instance[point] else -1
    for point in range(len(group)):
        margin[group[point]] += 1 if leader[group[point]] == instance[point] else -1
    for index in range(groups):
        if margin[index] <= 0:
            leader[index] = -1
    return leader
