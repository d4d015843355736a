"""Reads raw S3DIS. A room is its annotation files joined, as in Mask3D."""

import warnings
from pathlib import Path

import numpy as np

from ..errors import InputError, reading
from ..mesh import MAX_POINTS, Mesh
from .s3dis_layout import CLASSES, annotation_files, room_folder

LABELS = {name: label for label, name in CLASSES.items()}
LABELS["stairs"] = LABELS["clutter"]
MAX_BYTES = 60 * MAX_POINTS


def read_room(root: Path, name: str) -> tuple[Mesh, np.ndarray, np.ndarray]:
    """The points, without faces, and each one's label and instance number."""
    files = annotation_files(root, name)
    if sum(path.stat().st_size for path in files) > MAX_BYTES:
        raise InputError(f"{room_folder(root, name)}: its annotations are over the limit of {MAX_BYTES:,} bytes")
    labels, objects = [_label(path) for path in files], [_points(path) for path in files]
    if not (sizes := [len(points) for points in objects]) or not sum(sizes):
        raise InputError(f"{room_folder(root, name)}: no points under Annotations")
    points = np.concatenate(objects)
    cloud = Mesh(points[:, :3].copy(), np.rint(points[:, 3:]).astype(np.uint8), np.empty((0, 3), np.int32))
    return cloud, np.repeat(labels, sizes), np.repeat(np.arange(1, len(sizes) + 1), sizes)


def _label(path: Path) -> int:
    if (category := path.stem.rpartition("_")[0].lower()) not in LABELS:
        raise InputError(f"{path}: not named <class>_<number>.txt after one of {', '.join(LABELS)}")
    return LABELS[category]


def _points(path: Path) -> np.ndarray:
    """[N, 6] from rows of x y z r g b."""
    with reading(path, UserWarning), warnings.catch_warnings(action="error"):  # An empty file only warns.
        points = np.loadtxt(path, np.float32, comments=None, ndmin=2, encoding="utf-8-sig")
        if points.shape[1] != 6:
            raise ValueError(f"its rows have {points.shape[1]} values, not x y z r g b")
        if not np.isfinite(points).all() or ((points[:, 3:] < 0) | (points[:, 3:] > 255)).any():
            raise ValueError("it holds a value that is not finite, or a colour outside 0 to 255")
        return points
