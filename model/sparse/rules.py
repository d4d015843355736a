"""Which input voxel meets which output voxel under each kernel offset."""

from typing import NamedTuple

import numpy as np
from numba import njit

AXIS_BITS = 16
EACH_AXIS = 0x1_0001_0001  # a one in the bit field of x, y and z
SPACE = 0xFFFF * EACH_AXIS
MARGIN = 8  # Keeps a neighbour's coordinate inside its bit field, for kernels up to 17³.
MAX_EXTENT = 2**AXIS_BITS - 2 * MARGIN
TILE = 192  # Output rows that stay in the first-level caches while all offsets are added to them.


class Rules(NamedTuple):
    """Pairs of (source, target) rows, grouped by tile of targets and then by offset."""

    sources: np.ndarray  # [pairs]
    targets: np.ndarray  # [pairs]
    starts: np.ndarray  # [tiles * K + 1] the first pair of each group
    rows: int  # the number of targets


def pack(coords: np.ndarray) -> np.ndarray:
    """Turns [V, 4] coordinates into [V] keys that sort as the rows do."""
    return (coords[:, ::-1] + MARGIN).astype("<u2", order="C").view("<i8")[:, 0]


def unpack(keys: np.ndarray) -> np.ndarray:
    return keys[:, None].view("<u2")[:, ::-1].astype(np.int32) - MARGIN


def submanifold_rules(keys: np.ndarray, size: int) -> Rules:
    """Rules of a size³ convolution over sorted keys."""
    return _rules(neighbour_table(keys, size))


def strided_rules(keys: np.ndarray) -> tuple[np.ndarray, Rules, Rules]:
    """The sorted keys at half the resolution, the rules that lead there, and those back."""
    halved = (keys & ~SPACE) + (keys >> 1 & 0x7FFF * EACH_AXIS) + MARGIN // 2 * EACH_AXIS
    coarse, parent = np.unique(halved, return_inverse=True)
    child, offset = np.arange(len(keys)), (keys >> 2 * AXIS_BITS & 1) * 4 + (keys >> AXIS_BITS & 1) * 2 + (keys & 1)
    down, up = np.full((8, len(coarse)), -1, np.int32), np.full((8, len(keys)), -1, np.int32)
    down[offset, parent], up[offset, child] = child, parent
    return coarse, _rules(down), _rules(up)


def _rules(table: np.ndarray) -> Rules:
    """From a [K, targets] table of source rows, with -1 for none."""
    capacity = np.count_nonzero(table >= 0) + 1
    sources, targets = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    starts = np.zeros(-(-table.shape[1] // TILE) * len(table) + 1, np.int64)
    _group_pairs(table, sources, targets, starts)
    return Rules(sources, targets, starts, table.shape[1])


@njit(cache=True, nogil=True)
def neighbour_table(keys: np.ndarray, size: int) -> np.ndarray:
    """[size³, V] rows of each voxel's neighbours. The keys are sorted, so a merge replaces hashing."""
    count, reach, last = len(keys), size // 2, size**3 - 1
    table = np.full((size**3, count), -1, np.int32)
    for column in range(size * size // 2 + 1):  # The other half follows by symmetry.
        dx, dy = column // size - reach, column % size - reach
        shift = (dx << 2 * AXIS_BITS) + (dy << AXIS_BITS) - reach
        cursor = 0
        for row in range(count):
            lowest = keys[row] + shift
            while keys[cursor] < lowest:  # Stops at `row` at the latest, since the shift is not positive.
                cursor += 1
            other = cursor
            while other < count and keys[other] < lowest + size:
                offset = column * size + keys[other] - lowest
                table[offset, row], table[last - offset, other] = other, row
                other += 1
    return table


@njit(cache=True, nogil=True)
def _group_pairs(table: np.ndarray, sources: np.ndarray, targets: np.ndarray, starts: np.ndarray) -> None:
    offsets, rows = table.shape
    count = 0
    for group in range(len(starts) - 1):
        first, offset = group // offsets * TILE, group % offsets
        for row in range(first, min(first + TILE, rows)):
            # Always writing, into one spare slot at worst, avoids a branch that no predictor can guess.
            sources[count], targets[count] = table[offset, row], row
            count += table[offset, row] >= 0
        starts[group + 1] = count
