"""S3DIS. A room is its annotation files joined, as in Mask3D."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ..errors import InputError, reading
from ..io.mesh import MAX_POINTS, NO_FACES, Mesh
from .spec import Dataset, RawScan, Report, official_names

NAMES = "ceiling floor wall beam column window door table chair sofa bookcase board clutter"
CLASSES = dict(enumerate(NAMES.split(), 1))  # From 1, since 0 is unannotated.
ANNOTATION = re.compile(r"(?:.*/)?(Area_[1-6]/[^./][^/]*/Annotations/[^./][^/]*\.txt)", re.IGNORECASE)
LABELS = {name: label for label, name in CLASSES.items()}
LABELS["stairs"] = LABELS["clutter"]
MAX_BYTES = 60 * MAX_POINTS
PRINTABLE = bytes([*b"\t\r\n", *range(32, 127)])
STRAY = re.compile(rb"[^\t\r\n -~]")
MAX_STRAY_BYTES = 20  # in a file. The release has single ones; more mean another encoding, or lost blocks.


class S3dis(Dataset):
    title = "S3DIS"
    geometry = "cloud"
    label_ids = "S3DIS, from 1"

    kind: str = "s3dis"
    classes: dict[int, str] = CLASSES

    def splits(self, root: Path) -> dict[str, list[str]]:
        rooms = official_names("s3dis_rooms")
        return {"train": [r for r in rooms if area_of(r) != 5], "val": [r for r in rooms if area_of(r) == 5]}

    def files(self, root: Path, names: list[str]) -> list[Path]:
        return [path for name in names for path in annotation_files(root, name)]

    def read(self, root: Path, names: list[str], report: Report) -> Iterator[RawScan]:
        for name in names:
            yield RawScan(*read_room(root, name, report))

    def missing(self, root: Path, names: list[str]) -> list[str]:
        return [name for name in names if not annotation_files(root, name)]

    def wanted(self, names: list[str]) -> Callable[[str], bool]:
        rooms = set(names)
        return lambda path: path.count("/") == 3 and room_of_member(path) in rooms


def room_names(root: Path) -> list[str]:
    """Like `Area_5_office_3`: room names repeat across areas."""
    return sorted(f"{room.parent.name}_{room.name}" for room in root.glob("Area_[1-6]/[!.]*/"))


def area_of(name: str) -> int:
    return int(name.split("_")[1])


def room_folder(root: Path, name: str) -> Path:
    return root / f"Area_{area_of(name)}" / name.split("_", 2)[2]


def annotation_files(root: Path, name: str) -> list[Path]:
    """A file for each object. Copies such as `wall_3 (1).txt` are left out where the original is there."""
    files = sorted((room_folder(root, name) / "Annotations").glob("[!.]*.[tT][xX][tT]"))
    originals = {path: path.with_stem(re.sub(r" \(\d+\)$", "", path.stem)) for path in files}
    return [path for path, original in originals.items() if original == path or original not in originals]


def room_of_member(member: str) -> str | None:
    match = ANNOTATION.fullmatch(member)
    return "_".join(match[1].split("/")[:2]) if match else None


def read_room(root: Path, name: str, report: Report) -> tuple[Mesh, np.ndarray, np.ndarray]:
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


def _points(path: Path, root: Path, report: Report) -> np.ndarray:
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


def _repaired(text: bytes, report: Report) -> bytes:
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
