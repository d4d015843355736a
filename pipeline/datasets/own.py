"""A user's labelled scans."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import field_validator

from ..errors import reading
from ..io.formats.scan_file import field_name
from ..io.mesh import Fields
from ..io.scans import Scan, load_scan
from ..io.suffixes import SUFFIXES
from ..settings import ScanOptions
from .spec import Dataset, RawScan, Report

UNLABELLED = -(2**31)  # No class may have this id.


class OwnScans(Dataset, ScanOptions):
    title = "own scans"
    label_ids = "the user's"

    kind: str = "own"
    label_property: str = "label"  # the property that holds each point's class id
    instance_property: str = "instance"  # the property that holds its object's id
    no_instance: list[int] | None = None  # ids that mean no object; by default 0, unless a class's points have it

    def files(self, root: Path, names: list[str]) -> list[Path]:
        files = own_files(root)
        return [files.get(name, root / f"{name}.ply") for name in names]

    def read(self, root: Path, names: list[str], report: Report) -> Iterator[RawScan]:
        for path in self.files(root, names):
            scan, label, instance = read_labelled(path, self, report)
            usable = scan.row >= 0
            ids = _whole_numbers(scan.file.fields, self.instance_property)[usable]
            yield RawScan(scan.mesh, label, instance, scan.row[usable], ids=ids)

    @field_validator("units", "up", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("classes")
    @classmethod
    def _distinct(cls, classes: dict[int, str]) -> dict[int, str]:
        if len(set(classes.values())) < len(classes):
            raise ValueError("two classes have one name")
        return dict(sorted(classes.items()))


def own_files(root: Path) -> dict[str, Path]:
    """Scans by their stem. Where files share one, the PLY has it, and the others go by their whole names."""
    paths = sorted(path for path in root.glob("[!.]*") if path.suffix.lower() in SUFFIXES)
    stems = Counter(path.stem for path in paths)
    return {path.stem if stems[path.stem] == 1 or path.suffix.lower() == ".ply" else path.name: path for path in paths}


def read_labelled(path: Path, labels: OwnScans, report: Report = print) -> tuple[Scan, np.ndarray, np.ndarray]:
    """The scan, and its `labels_of`."""
    scan = load_scan(path, labels, (labels.label_property, labels.instance_property), prefix="data.own.")
    if left_out := np.sum(scan.row < 0):
        report(f"{path.name}: {left_out:,} points are not finite or lie far from the rest, and are left out")
    if scan.up != "z" or (scan.metres != 1).any():
        report(f"{path.name}: read as {scan.describe()}")
    with reading(path):
        return scan, *labels_of(scan, labels)


def labels_of(scan: Scan, labels: OwnScans) -> tuple[np.ndarray, np.ndarray]:
    """For each of its usable points, the label and the object's number from 1, or 0.

    An object is the points that share a label and an instance id, so ids may start again in each class.
    """
    properties = labels.label_property, labels.instance_property
    label, ids = (_whole_numbers(scan.file.fields, name)[scan.row >= 0] for name in properties)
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
    return np.where(label == UNLABELLED, -(0 in labels.classes), label).astype(np.int32), instance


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
