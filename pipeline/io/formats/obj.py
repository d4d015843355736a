"""OBJ. Its points are its `v` lines: trimesh would split, reorder and drop them."""

import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np

from superseg.pipeline.errors import some

from ..mesh import make_mesh
from .scan_file import Request, ScanFile
from .textures import find_beside, from_the_top, read_image, sample

Corners = dict[str, list[tuple[int, int]]]  # by material: a vertex and its texture coordinate, or -1


def read(path: Path, request: Request) -> ScanFile:
    vertices, uvs, faces, corners, libraries = _parse(path)
    table = np.array([row[:6] if len(row) >= 6 else [*row[:3], np.nan, np.nan, np.nan] for row in vertices], ndmin=2)
    coloured = table.shape[1] == 6 and not np.isnan(table[:, 3]).all()
    mesh = make_mesh(table[:, :3], table[:, 3:] if coloured else None, np.array(faces, np.int64).reshape(-1, 3))
    if coloured:
        return ScanFile(mesh, "its vertices", usual_up=None)
    materials = {name: lines for library in libraries for name, lines in _materials(path, library).items()}
    uv, used, image_at = from_the_top(np.array(uvs).reshape(-1, 2)), list[str](), lru_cache(1)(read_image)
    for name, pairs in corners.items():
        material, (vertex, coordinate) = materials.get(name, {}), np.array(pairs).T
        if "map_kd" in material and coordinate.min() >= 0:
            if coordinate.max() >= len(uv):
                raise ValueError("a face names a texture coordinate that does not exist")
            file = material["map_kd"].split()[-1] if material["map_kd"].startswith("-") else material["map_kd"]
            if image := find_beside(path, file):
                mesh.rgb[vertex] = sample(image_at(image), uv[coordinate])
                used.append(image.name)
        elif len(colour := re.findall(r"\d*\.?\d+", material.get("kd", ""))) == 3:
            mesh.rgb[vertex] = np.rint(255 * np.array(colour, float).clip(0, 1))
            used.append("its materials")
    return ScanFile(mesh, some(list(dict.fromkeys(used))) or None, usual_up=None)


def _parse(path: Path) -> tuple[list[list[float]], list[list[float]], list[int], Corners, list[str]]:
    vertices: list[list[float]] = []
    uvs: list[list[float]] = []
    faces, libraries, material = list[int](), list[str](), ""
    corners: Corners = defaultdict(list)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            kind, *words = line.partition("#")[0].split() or [""]
            try:
                if kind == "v":
                    x, y, z, *rest = map(float, words)
                    vertices.append([x, y, z, *rest])
                elif kind == "vt":
                    uvs.append([float(words[0]), float(words[1]) if words[1:] else 0])
                elif kind == "f":
                    first, *others = own = [_corner(word, len(vertices), len(uvs)) for word in words]
                    for left, right in zip(others, others[1:]):  # noqa: RUF007
                        faces += first[0], left[0], right[0]
                    corners[material] += own if libraries else ()
            except (ValueError, IndexError):
                raise ValueError(f"line {number} is not a valid `{kind}` line") from None
            if kind == "usemtl":
                material = " ".join(words)
            elif kind == "mtllib":
                libraries.append(" ".join(words))
    return vertices, uvs, faces, {name: pairs for name, pairs in corners.items() if pairs}, libraries


def _corner(word: str, vertices: int, uvs: int) -> tuple[int, int]:
    """OBJ counts from 1, or backwards from the latest."""
    vertex, coordinate, *_ = *word.split("/"), ""
    index, uv = int(vertex), int(coordinate or 0)
    return index - 1 if index >= 0 else vertices + index, uv - 1 if uv >= 0 else uvs + uv


def _materials(scan: Path, library: str) -> dict[str, dict[str, str]]:
    """Each material's lines, by their first word."""
    materials: dict[str, dict[str, str]] = {}
    path, current = find_beside(scan, library), dict[str, str]()
    for key, value in re.findall(r"(?m)^\s*(\S+)[ \t]+(.*\S)", path.read_text("utf-8-sig", "replace") if path else ""):
        if key == "newmtl":
            current = materials[" ".join(value.split())] = {}
        current[key.lower()] = value
    return materials
