"""How a scene's predictions overlap its ground truth: all that AP needs, without the scan."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from .parquet import read_table, write_table
from .predictions import Prediction
from .scene import Scene


class Overlaps(NamedTuple):
    labels: np.ndarray  # [I] predictions, in submission order
    confidences: np.ndarray  # [I]
    true_labels: np.ndarray  # [G] instances of evaluated classes
    true_sizes: np.ndarray  # [G] points
    shared: np.ndarray  # [I, G + 1] points in common; the last column is void
    box_iou: np.ndarray | None = None  # [I, G] of the boxes around the masks
    query_truth: np.ndarray | None = None  # [Q] the instance that each initial query stands on, or -1


def measure_overlaps(
    prediction: Prediction, point_token: np.ndarray, point_truth: np.ndarray, true_labels: np.ndarray
) -> Overlaps:
    """`point_truth` [N] indexes `true_labels`, and is -1 on void."""
    columns = len(true_labels) + 1
    column = point_truth % columns
    cells, points = np.unique(point_token.astype(np.int64) * columns + column, return_counts=True)
    cell_token, cell_column = np.divmod(cells, columns)
    shared = [np.bincount(cell_column, points * mask[cell_token], columns) for mask in prediction.masks]
    sizes = np.bincount(column, minlength=columns)[:-1]
    table = np.array(shared, np.int64).reshape(-1, columns)
    return Overlaps(prediction.labels, prediction.confidences, true_labels, sizes, table)


def scene_overlaps(prediction: Prediction, scene: Scene, class_ids: list[int]) -> Overlaps:
    truth, classes = scene.objects(class_ids)
    tokens = scene.superpoint if prediction.point_token is None else prediction.point_token
    token_boxes = _boxes(scene.xyz, tokens, prediction.masks.shape[1])
    boxes = np.array([token_boxes[mask].max(0) for mask in prediction.masks]).reshape(-1, 6)
    true_boxes = _boxes(scene.xyz, truth, len(classes) + 1)[:-1]
    return measure_overlaps(prediction, tokens, truth, np.array(class_ids)[classes])._replace(
        box_iou=_box_iou(boxes, true_boxes),
        query_truth=None if prediction.query_points is None else truth[prediction.query_points],
    )


def _boxes(xyz: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """[groups, 6] as (-lowest, highest), so that the union of boxes is their maximum."""
    sides = np.full((6, groups), -np.inf, xyz.dtype)
    for side, values in zip(sides, (*-xyz.T, *xyz.T)):
        np.maximum.at(side, group, values)
    return sides.T.astype(np.float64)


def _box_iou(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    def volume(sides: np.ndarray) -> np.ndarray:
        return (sides[..., :3] + sides[..., 3:]).clip(0).prod(-1)

    shared = volume(np.minimum(boxes[:, None], others))
    return shared / np.maximum(volume(boxes)[:, None] + volume(others) - shared, 1e-12)


def write_overlaps(path: Path, scenes: dict[str, Overlaps]) -> None:
    rows = [[None if array is None else array.ravel() for array in scene] for scene in scenes.values()]
    write_table(path, pa.table({"scene": list(scenes), **dict(zip(Overlaps._fields, zip(*rows)))}), "overlaps")


def read_overlaps(path: Path) -> dict[str, Overlaps]:
    table, _ = read_table(path, "overlaps")
    scenes = {}
    for name, *cells in zip(*(table[name] for name in ("scene", *Overlaps._fields))):
        arrays: list[Any] = [np.asarray(cell.values) if cell.is_valid else None for cell in cells]
        flat = Overlaps(*arrays)
        rows, columns = len(flat.labels), len(flat.true_labels)
        box_iou = None if flat.box_iou is None else flat.box_iou.reshape(rows, columns)
        scenes[name.as_py()] = flat._replace(shared=flat.shared.reshape(rows, columns + 1), box_iou=box_iou)
    return scenes
