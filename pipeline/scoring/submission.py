"""Predictions and ground truth in the ScanNet benchmark's text format, in a folder or a zip."""

import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import cast

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ..data.scene import Scene
from ..errors import InputError, reading
from ..inference.predictions import Prediction
from ..io.mesh import MAX_POINTS
from .class_sets import ClassSet
from .overlaps import Overlaps, measure_overlaps

BLANK_LINES = [blank * count for blank in " \t" for count in range(1, 17)]
MAX_BYTES = 30 * MAX_POINTS  # of one file
ZERO, ONE = np.frombuffer(b"0\n1\n", np.uint16)  # a mask's two lines

Place = Path | zipfile.Path


def submission_files(
    name: str, prediction: Prediction, superpoint: np.ndarray | None = None
) -> Iterator[tuple[str, bytes]]:
    """One scene's listing and masks. The benchmark wants no folder around the listings."""
    token = superpoint if prediction.point_token is None else prediction.point_token
    assert token is not None
    paths = [f"predicted_masks/{name}_{number:03}.txt" for number in range(len(prediction.labels))]
    lines = map("{} {} {}\n".format, paths, prediction.labels.tolist(), prediction.confidences.tolist())
    yield f"{name}.txt", "".join(lines).encode()
    for path, members in zip(paths, prediction.members()):
        mask = np.full(prediction.masks.shape[1], b"0\n")
        mask[members] = b"1\n"
        yield path, mask.take(token).tobytes()


def truth_file(name: str, scene: Scene) -> tuple[str, bytes]:
    """1000 × class + instance for each point, and 0 for none. Instances count from 1 in each class."""
    assert scene.label is not None and scene.instance is not None
    label = np.zeros(scene.instance.max() + 1, np.int64)
    label[scene.instance] = scene.label
    present = np.flatnonzero(np.bincount(scene.instance)[1:]) + 1
    ids = np.zeros(len(label), np.int64)
    for own in np.unique(label[present]):
        members = present[label[present] == own]
        if len(members) > 999:
            raise InputError(f"{name}: the benchmark's format holds at most 999 objects of a class")
        ids[members] = 1000 * own + np.arange(1, len(members) + 1)
    return f"{name}.txt", "".join(map("{}\n".format, ids[scene.instance].tolist())).encode()


def write_files(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """A scene's listing comes first among its files, and is written last."""
    files = iter(files)
    listing = next(files)
    (folder / listing[0]).unlink(missing_ok=True)
    for name, contents in chain(files, [listing]):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)


def read_submission(predictions: Path, truth: Path, classes: ClassSet) -> dict[str, Overlaps]:
    """The overlaps of each scene that has a `<scene>.txt` under `predictions`."""
    listings, truths = text_files(predictions), text_files(truth)
    if not listings:
        raise InputError(f"{predictions}: no <scene>.txt files at its top level")
    if missing := sorted(listings.keys() - truths.keys()):
        raise InputError(f"{truth}: no ground truth for {', '.join(missing)}")
    return {name: _read_scene(listing, truths[name], classes) for name, listing in listings.items()}


def text_files(source: Path) -> dict[str, Place]:
    with reading(source, zipfile.BadZipFile):
        places: list[Place] = list((source if source.is_dir() else zipfile.Path(source)).iterdir())
    named = {place.name[:-4]: place for place in places if place.name.lower().endswith(".txt")}
    return {name: named[name] for name in sorted(named) if not name.startswith(".")}


def read_prediction(listing: Place, points: int) -> Prediction:
    entries = _entries(listing)
    masks = np.empty((len(entries), points), bool)
    for row, name in enumerate(entries):
        path = cast(Place, listing.parent) / name
        if len(mask := _mask(path)) != points:
            raise InputError(f"{path}: {len(mask):,} values, but the scene has {points:,} vertices")
        masks[row] = mask
    labels, confidences = np.array(list(entries.values())).reshape(-1, 2).T
    return Prediction(labels.astype(np.int64), confidences, masks)


def _read_scene(listing: Place, truth: Place, classes: ClassSet) -> Overlaps:
    ids, point_id = np.unique(_integers(_contents(truth), truth), return_inverse=True)
    classes.check(ids // 1000, truth)
    evaluated = np.isin(ids // 1000, list(classes.scoring.classes)) & (ids != 0)
    point_truth = np.where(evaluated, evaluated.cumsum() - 1, -1)[point_id]
    prediction = read_prediction(listing, len(point_id))
    classes.check(prediction.labels, listing)
    return measure_overlaps(prediction, np.arange(len(point_id)), point_truth, ids[evaluated] // 1000)


def _entries(listing: Place) -> dict[str, tuple[float, float]]:
    """Each mask file's class id and confidence."""
    entries = {}
    with reading(listing):
        for number, line in enumerate(_contents(listing).decode("utf-8-sig").splitlines(), 1):
            if not line.strip():
                continue
            try:
                name, label_text, confidence_text = line.strip().rsplit(maxsplit=2)
                label, confidence = float(label_text), float(confidence_text)
            except ValueError:
                raise ValueError(f"line {number} is not 'mask-path class-id confidence'") from None
            path = PurePosixPath(name.replace("\\", "/"))
            if not label.is_integer() or not math.isfinite(confidence):
                raise ValueError(f"line {number} needs a whole class id and a finite confidence")
            if path.is_absolute() or ".." in path.parts:
                raise ValueError(f"line {number} names a mask outside the folder")
            if str(path) in entries:
                raise ValueError(f"line {number} names {name} a second time")
            entries[str(path)] = label, confidence
    return entries


def _mask(path: Place) -> np.ndarray:
    """A file of nothing but 0, 1 and line feeds needs no parsing, and a scan has hundreds of them."""
    contents = _contents(path)
    lines = np.frombuffer(contents, np.uint16, len(contents) // 2)
    inside = lines == ONE
    if 0 < len(contents) == 2 * np.count_nonzero(inside | (lines == ZERO)):
        return inside
    return _integers(contents, path) != 0


def _integers(contents: bytes, path: Place) -> np.ndarray:
    """One whole number a line; `1.000e+00`, as NumPy saves it, counts."""
    convert = csv.ConvertOptions(column_types={"value": pa.float64()}, null_values=BLANK_LINES)
    with reading(path, pa.ArrowException):  # Arrow is several times faster than NumPy here.
        text = pa.BufferReader(contents)
        values = csv.read_csv(text, csv.ReadOptions(column_names=["value"]), convert_options=convert)["value"]
        return values.drop_null().cast(pa.int64()).to_numpy()


def _contents(path: Place) -> bytes:
    with reading(path, zipfile.BadZipFile, zlib.error, RuntimeError):
        size = path.stat().st_size if isinstance(path, Path) else path.root.getinfo(path.at).file_size
        if size > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES:,} bytes")
        return path.read_bytes()
