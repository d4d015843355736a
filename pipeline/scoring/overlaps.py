"""How a scene's predictions overlap its ground truth: all that the metrics need, without the scan."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numba import njit

from ..data.scene import Scene
from ..geometry.voxels import group_boxes
from ..inference.predictions import Prediction
from ..io.parquet import read_table, write_table


class Overlaps(NamedTuple):
    labels: np.ndarray  # [I] predictions, in submission order
    confidences: np.ndarray  # [I]
    true_labels: np.ndarray  # [G] instances of evaluated classes
    true_sizes: np.ndarray  # [G] points
    shared: np.ndarray  # [I, G + 1] points in common; the last column is void
    box_iou: np.ndarray | None = None  # [I, G] of the boxes around the masks
    query_truth: np.ndarray | None = None  # [Q] the instance that each initial query stands on, or -1
    painted: np.ndarray | None = None  # [I, G + 1] as `shared`, once each point has gone to its most confident mask


COLUMNS = {field: "won" if field == "painted" else field for field in Overlaps._fields}  # their names in the file


def measure_overlaps(
    prediction: Prediction, point_token: np.ndarray, point_truth: np.ndarray, true_labels: np.ndarray
) -> Overlaps:
    """`point_truth` [N] indexes `true_labels`, and is -1 on void."""
    masks, columns = np.ascontiguousarray(prediction.masks), len(true_labels) + 1
    cells = _cells(point_token, point_truth, masks.shape[1], columns)
    shared, painted = _tally(masks, np.argsort(-prediction.confidences, kind="stable"), *cells, columns)
    sizes = np.bincount(cells[1], cells[2], columns)[:-1].astype(np.int64)
    return Overlaps(prediction.labels, prediction.confidences, true_labels, sizes, shared, painted=painted)


@njit(cache=True, nogil=True)
def _cells(token: np.ndarray, truth: np.ndarray, tokens: int, columns: int) -> np.ndarray:
    """[3, any] rows of token, column and points. A token's neighbouring points mostly share a cell."""
    cells, latest, count = np.empty((3, len(token)), np.int32), np.full(tokens, -1), 0
    for point in range(len(token)):
        column, cell = truth[point] if truth[point] >= 0 else columns - 1, latest[token[point]]
        if cell >= 0 and cells[1, cell] == column:
            cells[2, cell] += 1
        else:
            cells[0, count], cells[1, count], cells[2, count], latest[token[point]] = token[point], column, 1, count
            count += 1
    return cells[:, :count].copy()


@njit(cache=True, nogil=True)
def _tally(
    masks: np.ndarray, ranked: np.ndarray, token: np.ndarray, column: np.ndarray, points: np.ndarray, columns: int
) -> np.ndarray:
    """[2, I, columns]: the points that each mask holds, and those that no mask ranked before it holds."""
    tables, taken = np.zeros((2, len(masks), columns), np.int64), np.zeros(len(token), np.bool_)
    for row in ranked:
        for cell in range(len(token)):
            if masks[row, token[cell]]:
                tables[0, row, column[cell]] += points[cell]
                tables[1, row, column[cell]] += 0 if taken[cell] else points[cell]
                taken[cell] = True
    return tables


def scene_overlaps(prediction: Prediction, scene: Scene, class_ids: list[int]) -> Overlaps:
    truth, classes = scene.objects(class_ids)
    tokens = scene.superpoint if prediction.point_token is None else prediction.point_token
    if len(tokens) != len(truth) or tokens.max() + 1 != prediction.masks.shape[1]:
        raise ValueError("the masks are not of this scene")
    # With the lowest corner negated, the union of boxes is their maximum.
    token_boxes, true_boxes = (
        group_boxes(scene.xyz, group, groups) * np.repeat([-1.0, 1.0], 3)
        for group, groups in ((tokens, prediction.masks.shape[1]), (truth, len(classes)))
    )
    boxes = np.array([token_boxes[mask].max(0) for mask in prediction.masks]).reshape(-1, 6)
    return measure_overlaps(prediction, tokens, truth, np.array(class_ids)[classes])._replace(
        box_iou=_box_iou(boxes, true_boxes),
        query_truth=None if prediction.query_points is None else truth[prediction.query_points],
    )


def _box_iou(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    def volume(sides: np.ndarray) -> np.ndarray:
        return (sides[..., :3] + sides[..., 3:]).clip(0).prod(-1)

    shared = volume(np.minimum(boxes[:, None], others))
    return shared / np.maximum(volume(boxes)[:, None] + volume(others) - shared, 1e-12)


def write_overlaps(path: Path, scenes: dict[str, Overlaps]) -> None:
    rows = [[None if array is None else array.ravel() for array in scene] for scene in scenes.values()]
    write_table(path, pa.table({"scene": list(scenes), **dict(zip(COLUMNS.values(), zip(*rows)))}), "overlaps")


def read_overlaps(path: Path) -> dict[str, Overlaps]:
    table, _ = read_table(path, "overlaps")
    scenes = {}
    fields = [field for field, column in COLUMNS.items() if column in table.column_names]
    for name, *cells in zip(table["scene"], *(table[COLUMNS[field]] for field in fields)):
        arrays: dict[str, Any] = {f: np.asarray(cell.values) for f, cell in zip(fields, cells) if cell.is_valid}
        rows, columns = len(arrays["labels"]), len(arrays["true_labels"])
        widths = {"shared": columns + 1, "painted": columns + 1, "box_iou": columns}
        matrices = {field: arrays[field].reshape(rows, width) for field, width in widths.items() if field in arrays}
        scenes[name.as_py()] = Overlaps(**arrays | matrices)
    return scenes
