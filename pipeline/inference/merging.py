"""Joins the instances of overlapping tiles into those of the whole scan."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..geometry.tiling import Tile
from .predictions import Prediction

SAME_OBJECT = 0.5  # Two tiles' masks are of one object if their IoU is higher, on the points that both tiles hold.


def merge_tiles(points: int, tiles: list[Tile], found: list[Prediction]) -> Prediction:
    """`found` has sparse masks, and each point's token. So has the result, whose last token is in no mask.

    Each point takes its masks from the tile whose core it is in. A mask that lies mostly outside its tile's core is
    left to the neighbour, unless the neighbour has found the same object.
    """
    first_token = np.cumsum([0, *(own.masks.shape[1] for own in found)])
    point_token, sizes = np.full(points, first_token[-1]), []
    for tile, own, first in zip(tiles, found, first_token):
        point_token[tile.rows[tile.core]] = first + _tokens(own)[tile.core]
        sizes.append(own.masks @ np.bincount(_tokens(own), minlength=own.masks.shape[1]))
    masks = sparse.block_diag([*(own.masks for own in found), sparse.csr_array((0, 1), dtype=bool)], "csr", int)
    size, core_size = np.concatenate(sizes), masks @ np.bincount(point_token, minlength=masks.shape[1])
    labels, confidences = (np.concatenate([getattr(own, name) for own in found]) for name in ("labels", "confidences"))

    pairs = np.array(list(_same_objects(tiles, found, point_token, first_token)), int).reshape(-1, 2)
    links = sparse.coo_array((np.ones(len(pairs)), pairs.T), (len(size), len(size)))
    count, group = connected_components(links, directed=False)
    members = sparse.csr_array((np.ones(len(group), int), (group, np.arange(len(group)))), (count, len(group)))
    total, largest, label = members @ core_size, np.zeros(count), np.zeros(count, labels.dtype)
    np.maximum.at(largest, group, size)
    label[group] = labels
    confidence = (members @ (confidences * core_size) / np.maximum(total, 1)).astype(np.float32)
    kept = np.flatnonzero((2 * total >= largest) & (total > 0))
    kept = kept[np.argsort(-confidence[kept], kind="stable")]
    return Prediction(label[kept], confidence[kept], (members[kept] @ masks).astype(bool), point_token)


def _tokens(found: Prediction) -> np.ndarray:
    assert found.point_token is not None
    return found.point_token


def _same_objects(
    tiles: list[Tile], found: list[Prediction], point_token: np.ndarray, first_token: np.ndarray
) -> Iterator[tuple[int, int]]:
    """Pairs of masks, counted over all tiles, that have one class and are each other's best match."""
    first_mask = np.cumsum([0, *(len(own.labels) for own in found)])
    for one, tile in enumerate(tiles):
        neighbours = np.unique(np.searchsorted(first_token, point_token[tile.rows[~tile.core]], "right") - 1)
        for other in neighbours[(neighbours > one) & (neighbours < len(tiles))]:
            a, b = found[one], found[other]
            if not (len(a.labels) and len(b.labels)):
                continue
            _, ours, theirs = np.intersect1d(tile.rows, tiles[other].rows, assume_unique=True, return_indices=True)
            shape = a.masks.shape[1], b.masks.shape[1]
            shared = sparse.coo_array((np.ones(len(ours)), (_tokens(a)[ours], _tokens(b)[theirs])), shape)
            both = (a.masks @ shared @ b.masks.T).toarray()
            either = (a.masks @ shared.sum(1))[:, None] + b.masks @ shared.sum(0) - both
            iou = both / np.maximum(either, 1) * (a.labels[:, None] == b.labels)
            # Among repeats of one mask, the most confident is paired.
            fit = (iou > SAME_OBJECT) * iou * np.minimum(a.confidences[:, None], b.confidences)
            for row, column in enumerate(fit.argmax(1)):
                if fit[row, column] > 0 and fit[:, column].argmax() == row:
                    yield first_mask[one] + row, first_mask[other] + column
