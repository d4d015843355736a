"""Reads predictions and ground truth in the ScanNet benchmark's text format."""

import math
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from .errors import InputError, reading
from .overlaps import Overlaps, measure_overlaps
from .predictions import Prediction

BLANK_LINES = [blank * count for blank in " \t" for count in range(1, 17)]


def read_submission(predictions: Path, truth: Path, class_ids: list[int]) -> dict[str, Overlaps]:
    """The overlaps of each scene that has a `<scene>.txt` under `predictions`."""
    listings, truths = _text_files(predictions), _text_files(truth)
    if not listings:
        raise InputError(f"{predictions}: no <scene>.txt files")
    if missing := sorted(listings.keys() - truths.keys()):
        raise InputError(f"{truth}: no ground truth for {', '.join(missing)}")
    return {name: _read_scene(listing, truths[name], class_ids) for name, listing in listings.items()}


def _text_files(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("[!.]*.[tT][xX][tT]"))}


def _read_scene(listing: Path, truth: Path, class_ids: list[int]) -> Overlaps:
    ids, point_id = np.unique(_integers(truth), return_inverse=True)
    evaluated = np.isin(ids // 1000, class_ids)
    point_truth = np.where(evaluated, evaluated.cumsum() - 1, -1)[point_id]
    entries = _entries(listing)
    masks = np.empty((len(entries), len(point_id)), bool)
    for row, path in enumerate(entries):
        if len(mask := _integers(path)) != len(point_id):
            raise InputError(f"{path}: {len(mask):,} values, but {truth} has {len(point_id):,}")
        masks[row] = mask != 0
    labels, confidences = np.array(list(entries.values())).reshape(-1, 2).T
    prediction = Prediction(labels.astype(np.int64), confidences, masks)
    return measure_overlaps(prediction, np.arange(len(point_id)), point_truth, ids[evaluated] // 1000)


def _entries(listing: Path) -> dict[Path, tuple[float, float]]:
    """Each mask file's class id and confidence."""
    entries = {}
    with reading(listing):
        for number, line in enumerate(listing.read_text("utf-8-sig").splitlines(), 1):
            if not line.strip():
                continue
            try:
                name, label_text, confidence_text = line.strip().rsplit(maxsplit=2)
                label, confidence = float(label_text), float(confidence_text)
            except ValueError:
                raise ValueError(f"line {number} is not 'mask-path class-id confidence'") from None
            path = listing.parent / name.replace("\\", "/")
            if not label.is_integer() or not math.isfinite(confidence):
                raise ValueError(f"line {number} needs a whole class id and a finite confidence")
            if Path(name).is_absolute() or ".." in path.relative_to(listing.parent).parts:
                raise ValueError(f"line {number} names a mask outside the folder")
            if path in entries:
                raise ValueError(f"line {number} names {name} a second time")
            entries[path] = label, confidence
    return entries


def _integers(path: Path) -> np.ndarray:
    """One whole number a line; `1.000e+00`, as NumPy saves it, counts."""
    convert = csv.ConvertOptions(column_types={"value": pa.float64()}, null_values=BLANK_LINES)
    with reading(path, pa.ArrowException):  # Arrow is several times faster than NumPy here.
        values = csv.read_csv(path, csv.ReadOptions(column_names=["value"]), convert_options=convert)["value"]
        return values.drop_null().cast(pa.int64()).to_numpy()
