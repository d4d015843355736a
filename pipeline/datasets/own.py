"""Reads a user's labelled scans."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..errors import reading
from ..io.formats.scan_file import field_name
from ..io.mesh import Fields
from ..io.scans import Scan, load_scan
from ..settings import OwnLabels, ScanOptions
from .reading import RawScan, Reader, Source
from .spec import own_files

UNLABELLED = -(2**31)  # No class may have this id.


def reader(source: Source) -> Reader:
    files = own_files(source.root)

    def read(name: str) -> RawScan:
        assert source.labels
        scan, label, instance = read_labelled(files[name], source.labels, source.options, source.report)
        return RawScan(scan.mesh, label, instance, scan.row[scan.row >= 0])

    return read


def read_labelled(
    path: Path,
    labels: OwnLabels,
    options: ScanOptions = ScanOptions(),  # noqa: B008
    report: Callable[[str], object] = print,
) -> tuple[Scan, np.ndarray, np.ndarray]:
    """The scan, and for each of its usable points the label and the object's number from 1, or 0.

    An object is the points that share a label and an instance id, so ids may start again in each class.
    """
    properties = labels.label_property, labels.instance_property
    scan = load_scan(path, options, properties, prefix="data.own.")
    if not (usable := scan.row >= 0).all():
        report(f"{path.name}: {np.sum(~usable):,} points are not finite or lie far from the rest, and are left out")
    if scan.up != "z" or (scan.metres != 1).any():
        report(f"{path.name}: read as {scan.describe()}")
    with reading(path):
        label, ids = (_whole_numbers(scan.file.fields, name)[usable] for name in properties)
        if label.min() < UNLABELLED or label.max() >= 2**31:
            raise ValueError(f"a label is outside ±{2**31 - 1:,}")
        if labels.no_instance is None and len(unclear := label[(ids == 0) & np.isin(label, list(labels.classes))]):
            raise ValueError(
                f"points of class {labels.classes[unclear[0]]} have the instance id 0. Set data.own.no_instance "
                "to [0] if that means no object, or to [] if it is one"
            )
    none = [0] if labels.no_instance is None else labels.no_instance
    owned = (ids >= 0) & ~np.isin(ids, none) & (label != UNLABELLED)
    classes, numbers = (np.unique(values[owned], return_inverse=True)[1] for values in (label, ids))
    instance = np.zeros(len(label), np.int32)
    instance[owned] = np.unique(classes * len(label) + numbers, return_inverse=True)[1] + 1
    # As in the datasets, an unlabelled point has the label 0, unless that is a class.
    return scan, np.where(label == UNLABELLED, -(0 in labels.classes), label).astype(np.int32), instance


def _whole_numbers(fields: Fields, name: str) -> np.ndarray:
    """CloudCompare gives NaN to the points that were never labelled."""
    names = {field_name(own): own for own in fields}
    if field_name(name) not in names:
        raise ValueError(f"its points have no property {name}, only {', '.join(fields) or 'positions'}")
    values = fields[names[field_name(name)]]
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), UNLABELLED, values)
    if not (np.isfinite(values) & (values == np.rint(values))).all():
        raise ValueError(f"its property {name} holds values that are not whole numbers")
    return values.astype(np.int64)
