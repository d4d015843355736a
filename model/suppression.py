"""Non-maximum suppression of masks."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def suppress(overlap: np.ndarray, max_iou: float, limit: int) -> np.ndarray:
    """Greedily, from the [Q, Q] overlaps of masks that are ranked best first. Up to `limit` are kept, and no empty one.

    Gives each mask's [Q] keeper: itself, the best kept mask that it repeats, or -1.
    """
    keeper, count = np.full(len(overlap), -1), 0
    for mask in range(len(overlap)):
        for better in range(mask):
            union = overlap[mask, mask] + overlap[better, better] - overlap[mask, better]
            if keeper[better] == better and overlap[mask, better] > max_iou * union:
                keeper[mask] = better
                break
        if keeper[mask] < 0 and count < limit and overlap[mask, mask] > 0:
            keeper[mask], count = mask, count + 1
    return keeper
