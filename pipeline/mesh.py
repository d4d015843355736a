"""Triangle meshes in PLY files."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from plyfile import PlyData, PlyElement, PlyListProperty, PlyParseError

from .errors import reading

MAX_POINTS = 50_000_000
MAX_FACES = 2 * MAX_POINTS
COLOURS = ("red", "green", "blue")
FACE_LISTS = ("vertex_indices", "vertex_index")


class Mesh(NamedTuple):
    xyz: np.ndarray  # [N, 3] float32, or float64 if the file has it
    rgb: np.ndarray  # [N, 3] uint8
    faces: np.ndarray  # [F, 3] int32


def read_mesh(path: Path) -> Mesh:
    return read_ply(path)[0]


def read_ply(path: Path) -> tuple[Mesh, np.ndarray]:
    """The mesh, and all properties of its vertices as a record array."""
    with reading(path, PlyParseError):
        _check_counts(path)
        ply = PlyData.read(path, known_list_len={"face": dict.fromkeys(FACE_LISTS, 3)})
        vertices = ply["vertex"].data
        xyz = np.stack([vertices[axis] for axis in "xyz"], 1)
        xyz = xyz.astype(np.promote_types(xyz.dtype, np.float32), copy=False)
        if not len(xyz) or not np.isfinite(xyz).all():
            raise ValueError("it has no vertices, or some are not finite")
        return Mesh(xyz, _colours(vertices), _faces(ply, len(xyz))), vertices


def _check_counts(path: Path) -> None:
    """Refuses a header that promises more than we take or the file holds, before any memory is set aside."""
    with path.open("rb") as file:
        elements = PlyData._parse_header(file).elements
    for element in elements:
        limit = MAX_POINTS if element.name == "vertex" else MAX_FACES
        if element.count > limit:
            raise ValueError(f"{element.count:,} {element.name} entries are over the limit of {limit:,}")
        if element.count * len(element.properties) > path.stat().st_size:
            raise ValueError(f"too short for its {element.count:,} {element.name} entries")


def _colours(vertices: np.ndarray) -> np.ndarray:
    if not set(COLOURS) <= set(vertices.dtype.names or ()):
        return np.full((len(vertices), 3), 128, np.uint8)
    rgb = np.stack([vertices[name] for name in COLOURS], 1)
    if rgb.dtype == np.uint8:
        return rgb
    if not (rgb.min() >= 0 and rgb.max() <= 255):
        raise ValueError("its colours are outside 0 to 255")
    return np.rint(rgb * 255 if rgb.dtype.kind == "f" and rgb.max() <= 1 else rgb).astype(np.uint8)


def _faces(ply: PlyData, points: int) -> np.ndarray:
    if "face" not in ply or not ply["face"].count:
        return np.empty((0, 3), np.int32)
    lists = [prop.name for prop in ply["face"].properties if isinstance(prop, PlyListProperty)]
    faces = ply["face"][next((name for name in lists if name in FACE_LISTS), FACE_LISTS[0])]
    if faces.dtype == object:
        if any(len(face) != 3 for face in faces):
            raise ValueError("some faces are not triangles")
        faces = np.stack(faces)
    faces = np.ascontiguousarray(faces, np.int32)
    if faces.min() < 0 or faces.max() >= points:
        raise ValueError("a face names a vertex that does not exist")
    return faces


def write_mesh(path: Path, mesh: Mesh, **extra: np.ndarray) -> None:
    """Writes a binary PLY laid out as ScanNet's; `extra` adds vertex properties."""
    alpha = np.full(len(mesh.xyz), 255, np.uint8)
    columns = dict(zip(("x", "y", "z", *COLOURS, "alpha"), (*mesh.xyz.T, *mesh.rgb.T, alpha))) | extra
    vertices = np.rec.fromarrays(list(columns.values()), [(name, values.dtype) for name, values in columns.items()])
    faces = np.empty(len(mesh.faces), [("count", "u1"), ("vertex_indices", "<i4", 3)])
    faces["count"], faces["vertex_indices"] = 3, mesh.faces
    lists = faces["vertex_indices"].view([("vertex_indices", "<i4", 3)])[:, 0]
    elements = [PlyElement.describe(vertices, "vertex"), PlyElement.describe(lists, "face")]
    # plyfile would write the faces one by one.
    header = PlyData(elements, byte_order="<").header
    path.write_bytes(f"{header}\n".encode() + vertices.tobytes() + faces.tobytes())
