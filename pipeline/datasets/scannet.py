"""Reads raw ScanNet v2."""

import csv
import re
from pathlib import Path

import numpy as np
import orjson

from ..errors import reading
from ..mesh import Mesh, read_mesh
from .scannet_layout import scan_files


def read_label_map(path: Path) -> dict[str, int]:
    """NYU40 ids by raw category, in lower case."""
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
            if not re.fullmatch(r"\d+(\.0+)?", entry.get("nyu40id", "")):
                raise ValueError(f"line {line} has no whole number in a nyu40id column")
            name, nyu40 = entry["raw_category"], int(float(entry["nyu40id"]))
            if ids.setdefault(name, nyu40) != nyu40:
                raise ValueError(f"line {line} gives {name!r} a second nyu40id")
        return ids


def read_scan(root: Path, name: str, label_map: dict[str, int]) -> tuple[Mesh, np.ndarray, np.ndarray]:
    """The mesh, with each vertex's NYU40 label and instance number; both are 0 where unannotated."""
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
        # A segment named twice goes to the later object, as in the benchmark's export.
        for number, group in enumerate(aggregation["segGroups"], 1):
            category = group["label"].strip().lower()
            if category not in label_map:
                raise ValueError(f"the label {group['label']!r} is not in the label map")
            members = np.isin(segment_ids, np.array(group["segments"], np.int64))
            label[members], instance[members] = label_map[category], number
    return mesh, label[segment], instance[segment]
