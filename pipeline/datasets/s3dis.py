"""Reads raw S3DIS. A room is its annotation files joined, as in Mask3D."""

import codecs
import io
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..errors import InputError, reading
from ..io.mesh import MAX_POINTS, NO_FACES, Mesh
from .reading import RawScan, Reader, Source
from .s3dis_files import CLASSES, annotation_files, room_folder

LABELS = {name: label for label, name in CLASSES.items()}
LABELS["stairs"] = LABELS["clutter"]
MAX_BYTES = 60 * MAX_POINTS
PRINTABLE = bytes([*b"\t\r\n", *range(32, 127)])
STRAY = re.compile(rb"[^\t\r\n -~]")
MAX_STRAY_BYTES = 20  # in a file. The release has single ones; more mean another encoding, or lost blocks.


def reader(source: Source) -> Reader:
    return lambda name: RawScan(*read_room(source.root, name, source.report))


def read_room(root: Path, name: str, report: Callable[[str], object]) -> tuple[Mesh, np.ndarray, np.ndarray]:
    """The points, without faces, and each one's label and instance number. Each repair goes to `report`."""
    files = annotation_files(root, name)
    if sum(path.stat().st_size for path in files) > MAX_BYTES:
        raise InputError(f"{room_folder(root, name)}: its annotations are over the limit of {MAX_BYTES:,} bytes")
    labels, objects = [_label(path) for path in files], [_points(path, root, report) for path in files]
    if not (sizes := [len(points) for points in objects]) or not sum(sizes):
        raise InputError(f"{room_folder(root, name)}: no points under Annotations")
    points = np.concatenate(objects)
    cloud = Mesh(points[:, :3].copy(), np.rint(points[:, 3:]).astype(np.uint8), NO_FACES)
    return cloud, np.repeat(labels, sizes), np.repeat(np.arange(1, len(sizes) + 1), sizes)


def _label(path: Path) -> int:
    if (category := path.stem.rpartition("_")[0].lower()) not in LABELS:
        raise InputError(f"{path}: not named <class>_<number>.txt after one of {', '.join(LABELS)}")
    return LABELS[category]


def _points(path: Path, root: Path, report: Callable[[str], object]) -> np.ndarray:
    """[N, 6] from rows of x y z r g b."""
    with reading(path):
        text = path.read_bytes().removeprefix(codecs.BOM_UTF8)
        if text.translate(None, PRINTABLE):
            text = _repaired(text, lambda repair: report(f"{path.relative_to(root).as_posix()}: {repair}"))
        if not text or text.isspace():
            raise ValueError("it holds no points")
        points = np.loadtxt(io.TextIOWrapper(io.BytesIO(text), "ascii"), np.float32, comments=None, ndmin=2)
        if points.shape[1] != 6:
            raise ValueError(f"its rows have {points.shape[1]} values, not x y z r g b")
        if not np.isfinite(points).all() or ((points[:, 3:] < 0) | (points[:, 3:] > 255)).any():
            raise ValueError("it holds a value that is not finite, or a colour outside 0 to 255")
        return points


def _repaired(text: bytes, report: Callable[[str], object]) -> bytes:
    """A stray byte has overwritten one character. A space or line break can be put back; a digit or sign cannot."""
    if len(text.translate(None, PRINTABLE)) > MAX_STRAY_BYTES:
        raise ValueError(f"over {MAX_STRAY_BYTES} of its bytes are not plain text")
    lines = text.splitlines()
    for index, line in enumerate(lines):
        if not STRAY.search(line):
            continue
        fields, before = STRAY.sub(b" ", line).split(), STRAY.sub(b"?", line).split()
        # Unless each stray byte parts two fields, and that completes the rows, it may have been part of a number.
        if len(fields) in (6, 12) and len(fields) == len(before) + len(STRAY.findall(line)):
            lines[index] = b" ".join(fields[:6]) + b"\n" + b" ".join(fields[6:])
            report(f"line {index + 1}: a damaged separator was restored")
        else:
            lines[index] = b""
            report(f"line {index + 1}: left out, since a number is damaged")
    return b"\n".join(lines)
