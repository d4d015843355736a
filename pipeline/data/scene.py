"""A prepared scan, and its Parquet file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..io.parquet import read_table, write_table


@dataclass(frozen=True)
class Scene:
    xyz: np.ndarray  # [N, 3] metres
    rgb: np.ndarray  # [N, 3] uint8
    superpoint: np.ndarray  # [N] 0 to S - 1
    label: np.ndarray | None = None  # [N] the dataset's class id
    instance: np.ndarray | None = None  # [N] from 1; 0 is none

    def subset(self, rows: np.ndarray) -> "Scene":
        """Superpoints are numbered afresh."""
        label, instance = (None if values is None else values[rows] for values in (self.label, self.instance))
        return Scene(self.xyz.take(rows, 0), self.rgb.take(rows, 0), renumbered(self.superpoint[rows]), label, instance)

    def objects(self, class_ids: list[int], background: tuple[int, ...] | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Numbers the instances of the given classes from 0.

        Returns each point's number [N], -1 elsewhere, and each instance's index into `class_ids` [I].
        If `background` lists labels, instances of all further labels are numbered too, with class -1.
        """
        assert self.label is not None and self.instance is not None, "the scene has no labels"
        labels = np.zeros(self.instance.max() + 1, np.int64)
        labels[self.instance] = self.label
        is_class = labels[:, None] == np.array(class_ids)
        kept = is_class.any(1) if background is None else is_class.any(1) | ~np.isin(labels, background)
        kept[0] = False
        if kept[labels == 0].any():  # A number that no point has would pass for an object of that label.
            kept &= np.bincount(self.instance) > 0
        classes = is_class @ np.arange(1, len(class_ids) + 1) - 1
        return np.where(kept, kept.cumsum() - 1, -1)[self.instance], classes[kept]


def renumbered(numbers: np.ndarray) -> np.ndarray:
    """From 0 and without gaps, in the same order."""
    return ((np.bincount(numbers) > 0).cumsum(dtype=np.int32) - 1)[numbers]


def write_scene(path: Path, scene: Scene, **details: Any) -> None:
    columns = dict(zip(("x", "y", "z", "red", "green", "blue"), (*scene.xyz.T, *scene.rgb.T)))
    for name in ("superpoint", "label", "instance"):
        if (values := getattr(scene, name)) is not None:
            columns[name] = values.astype(np.int32)
    write_table(path, pa.table(columns), "scene", **details)


def read_scene(path: Path) -> Scene:
    table, _ = read_table(path, "scene")
    columns = {name: table[name].to_numpy() for name in table.column_names}
    xyz = np.stack([columns.pop(name) for name in "xyz"], 1)
    rgb = np.stack([columns.pop(name) for name in ("red", "green", "blue")], 1)
    if len(xyz) > 2**20:  # Arrow would keep the hundreds of megabytes that decoding took.
        del table
        pa.default_memory_pool().release_unused()
    return Scene(xyz, rgb, **columns)
