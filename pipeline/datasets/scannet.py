"""ScanNet v2 and ScanNet200, which has the same files."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import numpy as np
import orjson

from ..errors import reading
from ..io.mesh import read_mesh
from .spec import Dataset, RawScan, Report, official_names

LABEL_MAP = "scannetv2-labels.combined.tsv"

# NYU40 ids of the benchmark's classes.
CLASSES = {
    3: "cabinet", 4: "bed", 5: "chair", 6: "sofa", 7: "table", 8: "door", 9: "window", 10: "bookshelf",
    11: "picture", 12: "counter", 14: "desk", 16: "curtain", 24: "refrigerator", 28: "shower curtain",
    33: "toilet", 34: "sink", 36: "bathtub", 39: "otherfurniture",
}  # fmt: skip
# ScanNet200's 198 scored classes: an id, a name, and whether it is a head, a common or a tail class.
ROWS_200 = [line.split("\t") for line in Path(__file__).with_name("scannet200.tsv").read_text("utf-8").splitlines()]
MAX_IDS = {"nyu40id": 40, "id": 9999}


class ScanNet(Dataset):
    title = "ScanNetV2"
    geometry = "mesh"
    label_ids: ClassVar[str | None] = "NYU40"
    column: ClassVar[str] = "nyu40id"  # of the label map

    kind: str = "scannet"
    classes: dict[int, str] = CLASSES

    def splits(self, root: Path) -> dict[str, list[str]]:
        return {split: official_names(f"scannetv2_{split}") for split in ("train", "val", "test")}

    def files(self, root: Path, names: list[str]) -> list[Path]:
        return [root / LABEL_MAP, *(path for name in names for path in scan_files(root, name))]

    def read(self, root: Path, names: list[str], report: Report) -> Iterator[RawScan]:
        label_map = read_label_map(root / LABEL_MAP, self.column)
        for name in names:
            yield read_scan(root, name, label_map, report)


class ScanNet200(ScanNet):
    title = "ScanNet200"
    label_ids = "ScanNet200"
    column = "id"

    kind: str = "scannet200"
    classes: dict[int, str] = {int(number): name for number, name, _ in ROWS_200}  # noqa: RUF012

    def groups(self) -> dict[str, list[int]]:
        return {group: [int(row[0]) for row in ROWS_200 if row[2] == group] for group in ("head", "common", "tail")}


class ScanNetTest(ScanNet):
    """The benchmark's hidden test set, which has no labels."""

    label_ids = None

    kind: str = "scannet_test"

    def files(self, root: Path, names: list[str]) -> list[Path]:
        return [unlabelled_mesh(root, name) for name in names]

    def read(self, root: Path, names: list[str], report: Report) -> Iterator[RawScan]:
        for path in self.files(root, names):
            yield RawScan(read_mesh(path))


def unlabelled_mesh(root: Path, name: str) -> Path:
    return root / "scans_test" / name / f"{name}_vh_clean_2.ply"


def scan_files(root: Path, name: str) -> tuple[Path, Path, Path]:
    """The mesh, its annotated segments, and their grouping into objects."""
    folder = root / "scans" / name
    return (
        folder / f"{name}_vh_clean_2.ply",
        folder / f"{name}_vh_clean_2.0.010000.segs.json",
        folder / f"{name}.aggregation.json",
    )


def read_label_map(path: Path, column: str = "nyu40id") -> dict[str, int]:
    """Ids by raw category, in lower case. ScanNet200's are in the column `id`; -1 stands for one out of range."""
    with reading(path, csv.Error):
        lines = path.read_text(encoding="utf-8-sig").lower().splitlines()
        start = next((index for index, line in enumerate(lines) if "raw_category" in line), None)
        if start is None:
            raise ValueError("no raw_category column, so this is not ScanNet v2's label map")
        separator = max("\t,;", key=lines[start].count)
        header, *rows = ([cell.strip() for cell in row] for row in csv.reader(lines[start:], delimiter=separator))
        ids: dict[str, int] = {}
        for line, row in enumerate(rows, start + 2):
            entry = dict(zip(header, row))
            if not entry.get("raw_category"):
                continue
            if not re.fullmatch(r"-?\d+(\.0+)?", entry.get(column, "")):
                raise ValueError(f"line {line} has no whole number in a column named {column}")
            name, number = entry["raw_category"], int(float(entry[column]))
            number = number if 0 <= number <= MAX_IDS[column] else -1
            if ids.setdefault(name, number) != number:
                raise ValueError(f"line {line} gives {name!r} a second {column}")
        return ids


def read_scan(root: Path, name: str, label_map: dict[str, int], report: Report = print) -> RawScan:
    """The mesh, with each vertex's label and instance number, both 0 where unannotated. Repairs go to `report`."""
    mesh_path, segments_path, objects_path = scan_files(root, name)
    mesh = read_mesh(mesh_path)
    with reading(segments_path):
        segments = np.array(orjson.loads(segments_path.read_text("utf-8-sig"))["segIndices"], np.int64)
        if segments.shape != (len(mesh.xyz),):
            raise ValueError(f"{len(segments):,} segment ids for the {len(mesh.xyz):,} vertices of the mesh")
    segment_ids, segment = np.unique(segments, return_inverse=True)
    label, instance = np.zeros((2, len(segment_ids)), np.int32)
    with reading(objects_path, AttributeError):
        aggregation = orjson.loads(objects_path.read_text("utf-8-sig"))
        if aggregation.get("appId") == "Aggregator.v1":
            raise ValueError("these are ScanNet v1 annotations; v2 is needed")
        listed = [(group["label"].strip().lower(), frozenset(group["segments"])) for group in aggregation["segGroups"]]
        if repeats := len(listed) - len(objects := dict.fromkeys(listed)):
            report(f"{objects_path.name}: {repeats} objects are listed twice, and are counted once")
        # A segment named twice goes to the later object, as in the benchmark's export.
        for number, (category, members) in enumerate(objects, 1):
            if label_map.get(category, -1) < 0:
                fault = "has an id out of range" if category in label_map else "is not in the label map"
                report(f"{objects_path.name}: the label {category!r} {fault}, so it counts as unannotated")
                continue
            inside = np.isin(segment_ids, np.fromiter(members, np.int64))
            label[inside], instance[inside] = label_map[category], number
    return RawScan(mesh, label[segment], instance[segment], segment=segment)
