"""How a scene's predictions overlap its ground truth: all that AP needs, without the scan."""

from pathlib import Path
from typing import NamedTuple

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
    return measure_overlaps(prediction, tokens, truth, np.array(class_ids)[classes])


def write_overlaps(path: Path, scenes: dict[str, Overlaps]) -> None:
    columns = {name: [getattr(scene, name).ravel() for scene in scenes.values()] for name in Overlaps._fields}
    write_table(path, pa.table({"scene": list(scenes), **columns}), "overlaps")


def read_overlaps(path: Path) -> dict[str, Overlaps]:
    table, _ = read_table(path, "overlaps")
    scenes = {}
    for name, *cells in zip(*(table[name] for name in ("scene", *Overlaps._fields))):
        flat = Overlaps(*(np.asarray(cell.values) for cell in cells))
        scenes[name.as_py()] = flat._replace(shared=flat.shared.reshape(-1, len(flat.true_labels) + 1))
    return scenes
