"""Reads a user's labelled PLY files."""

from pathlib import Path

import numpy as np

from ..errors import reading
from ..mesh import Mesh, read_ply
from ..settings import OwnLabels


def read_labelled(path: Path, labels: OwnLabels) -> tuple[Mesh, np.ndarray, np.ndarray]:
    """The scan, each point's label, and its object's number from 1, or 0.

    An object is the points that share a label and an instance id, so ids may start again in each class.
    """
    scan, vertices = read_ply(path)
    with reading(path):
        label, ids = (_whole_numbers(vertices, name) for name in (labels.label_property, labels.instance_property))
        if np.abs(label).max() >= 2**31:
            raise ValueError(f"a label is outside ±{2**31 - 1:,}")
        if labels.no_instance is None and len(unclear := label[(ids == 0) & np.isin(label, list(labels.classes))]):
            raise ValueError(
                f"points of class {labels.classes[unclear[0]]} have the instance id 0. Set data.own.no_instance "
                "to [0] if that means no object, or to [] if it is one"
            )
    owned = (ids >= 0) & ~np.isin(ids, [0] if labels.no_instance is None else labels.no_instance)
    classes, numbers = (np.unique(values[owned], return_inverse=True)[1] for values in (label, ids))
    instance = np.zeros(len(label), np.int32)
    instance[owned] = np.unique(classes * len(label) + numbers, return_inverse=True)[1] + 1
    return scan, label.astype(np.int32), instance


def _whole_numbers(vertices: np.ndarray, name: str) -> np.ndarray:
    """CloudCompare saves a property `label` as the float `scalar_label`."""
    names = {own.lower().removeprefix("scalar_"): own for own in vertices.dtype.names or ()}
    if (key := name.lower().removeprefix("scalar_")) not in names:
        raise ValueError(f"its vertices have no property {name}, only {', '.join(names.values())}")
    values = vertices[names[key]]
    if not (np.isfinite(values) & (values == np.rint(values))).all():
        raise ValueError(f"its property {names[key]} holds values that are not whole numbers")
    return values.astype(np.int64)
