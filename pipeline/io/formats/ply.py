"""PLY, with colours on its vertices, on its faces or in textures."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from plyfile import PlyData

from ..colours import as_bytes, named_colours
from ..mesh import fields_of, ply_faces, ply_polygons, read_ply
from .scan_file import Request, ScanFile
from .textures import find_beside, from_the_top, read_image, sample

UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"), ("texture_s", "texture_t"))


def read(path: Path, request: Request) -> ScanFile:
    ply = read_ply(path)
    if "vertex" not in ply:
        raise ValueError("it holds no vertices")
    scan = ScanFile.of(fields_of(ply["vertex"].data), ply_faces(ply))
    textures = [comment[12:].strip() for comment in ply.comments if comment.lower().startswith("texturefile")]
    # MeshLab makes the vertices of a textured mesh white.
    if scan.colours and not (textures and (scan.mesh.rgb == scan.mesh.rgb[0]).all()):
        return scan
    face, polygons = fields_of(ply["face"].data) if "face" in ply else {}, ply_polygons(ply)
    corners = np.concatenate(list(polygons)) if polygons.dtype == object else polygons.ravel()
    sizes = [len(polygon) for polygon in polygons] if polygons.dtype == object else polygons.shape[1]
    if textures:
        return _textured(path, ply, scan, textures, corners, sizes)
    if (colours := named_colours(face)[0]) is not None and len(corners):
        scan.mesh.rgb[corners] = as_bytes(colours).repeat(sizes, 0)
        return replace(scan, colours="its faces")
    return scan


def _textured(
    path: Path, ply: PlyData, scan: ScanFile, textures: list[str], corners: np.ndarray, sizes: int | list[int]
) -> ScanFile:
    face = fields_of(ply["face"].data) if len(corners) else {}
    if "texcoord" in face:
        lists = face["texcoord"]
        vertices, uv = corners, (np.concatenate(list(lists)) if lists.dtype == object else lists).reshape(-1, 2)
        numbers = face["texnumber"].repeat(sizes) if "texnumber" in face else np.zeros(len(corners))
    elif names := next((pair for pair in UV_NAMES if scan.fields.keys() >= {*pair}), None):
        uv = np.stack([scan.fields[name] for name in names], 1)
        vertices, numbers = np.arange(len(uv)), np.zeros(len(uv))
    else:
        return scan
    if len(uv) != len(vertices):
        raise ValueError("its faces do not have a texture coordinate for each corner")
    used = []
    for number, name in enumerate(textures):
        if (own := numbers == number).any() and (image := find_beside(path, name)):
            scan.mesh.rgb[vertices[own]] = sample(read_image(image), from_the_top(uv[own]))
            used.append(image.name)
    return replace(scan, colours=", ".join(used) or scan.colours)
