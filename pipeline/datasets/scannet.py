"""Reads raw ScanNet v2."""

import csv
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import orjson

from ..errors import reading
from ..io.mesh import Mesh, read_mesh
from .reading import RawScan, Reader, Source
from .scannet_files import LABEL_MAP, scan_files, unlabelled_mesh

MAX_IDS = {"nyu40id": 40, "id": 9999}


def reader(source: Source) -> Reader:
    label_map = read_label_map(source.root / LABEL_MAP, "id" if source.kind == "scannet200" else "nyu40id")
    return lambda name: RawScan(*read_scan(source.root, name, label_map, source.report))


def unlabelled_reader(source: Source) -> Reader:
    return lambda name: RawScan(read_mesh(unlabelled_mesh(source.root, name)))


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


def read_scan(
    root: Path, name: str, label_map: dict[str, int], report: Callable[[str], object] = print
) -> tuple[Mesh, np.ndarray, np.ndarray]:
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
    return mesh, label[segment], instance[segment]
