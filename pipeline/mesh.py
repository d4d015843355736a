"""Meshes and clouds, and their PLY files."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from plyfile import PlyData, PlyElement, PlyElementParseError, PlyListProperty, PlyParseError

from .errors import reading

MAX_POINTS = 50_000_000
MAX_FACES = 2 * MAX_POINTS
COLOURS = ("red", "green", "blue")
COLOUR_NAMES = (COLOURS, ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue"))
FACE_LISTS = ("vertex_indices", "vertex_index")
NO_FACES = np.empty((0, 3), np.int32)


class Mesh(NamedTuple):
    xyz: np.ndarray  # [N, 3] float32, or float64 if the file has it
    rgb: np.ndarray  # [N, 3] uint8
    faces: np.ndarray  # [F, 3] int32


def make_mesh(xyz: np.ndarray, colours: np.ndarray | None = None, faces: np.ndarray = NO_FACES) -> Mesh:
    """Checks what any format gave. `faces` is [F, corners]; colours run to 1, 255 or 65,535, or are absent."""
    if xyz.ndim != 2 or xyz.shape[1] != 3 or not len(xyz):
        raise ValueError("it holds no points, or some lack a coordinate")
    check_count(len(xyz))
    faces = np.ascontiguousarray(faces)  # A file's records are slow to search.
    if len(faces) and (faces.min() < 0 or faces.max() >= len(xyz)):
        raise ValueError("a face names a vertex that does not exist")
    if faces.shape[1] != 3:
        faces = faces[:, [(0, corner - 1, corner) for corner in range(2, faces.shape[1])]].reshape(-1, 3)
    rgb = np.full(xyz.shape, 128, np.uint8) if colours is None else _bytes(colours)
    return Mesh(
        xyz.astype(np.promote_types(xyz.dtype, np.float32), copy=False), rgb, np.ascontiguousarray(faces, np.int32)
    )


def check_count(points: int) -> None:
    if points > MAX_POINTS:
        raise ValueError(f"{points:,} points are over the limit of {MAX_POINTS:,}")


def _bytes(colours: np.ndarray) -> np.ndarray:
    if colours.dtype == np.uint8:
        return colours
    colours = np.nan_to_num(colours) if colours.dtype.kind == "f" else colours
    full = 1 if colours.dtype.kind == "f" and colours.max() <= 1.01 else 255
    full = 65_535 if colours.dtype.kind == "u" and colours.max() > 255 else full
    if colours.min() < -0.01 or colours.max() > 1.01 * full:
        raise ValueError("its colours are outside 0 to 255")
    if full == 65_535:  # Eight bits are stored times 256 or times 257.
        return (colours >> 8).astype(np.uint8)
    return np.rint(colours * (255 / full)).clip(0, 255).astype(np.uint8)


def read_mesh(path: Path) -> Mesh:
    return read_ply(path)[0]


def read_ply(path: Path, finite: bool = True) -> tuple[Mesh, np.ndarray]:
    """The mesh, and all properties of its vertices as a record array."""
    with reading(path, PlyParseError):
        _check_counts(path)
        try:  # Triangles are read hundreds of times faster once plyfile is told to expect them.
            ply = PlyData.read(path, known_list_len={"face": dict.fromkeys(FACE_LISTS, 3)})
        except PlyElementParseError as error:
            if "list length" not in error.message:
                raise
            ply = PlyData.read(path)
        vertices = ply["vertex"].data
        names = {name.lower(): name for name in vertices.dtype.names}
        triples = (triple for triple in (tuple("xyz"), *COLOUR_NAMES) if triple[0] == "x" or set(triple) <= set(names))
        xyz, *colours = (np.stack([vertices[names[name]] for name in triple], 1) for triple in triples)
        if finite and not np.isfinite(xyz).all():
            raise ValueError("some of its vertices are not finite")
        return make_mesh(xyz, colours[0] if colours else None, _faces(ply)), vertices


def _check_counts(path: Path) -> None:
    """Refuses a header that promises more than we take or the file holds, before any memory is set aside."""
    with path.open("rb") as file:
        header, least = PlyData._parse_header(file), 0
    for element in header.elements:
        limit = MAX_POINTS if element.name == "vertex" else MAX_FACES
        if element.count > limit:
            raise ValueError(f"{element.count:,} {element.name} entries are over the limit of {limit:,}")
        sizes = (
            1 if header.text or isinstance(p, PlyListProperty) else np.dtype(p.val_dtype).itemsize
            for p in element.properties
        )
        if (least := least + element.count * sum(sizes)) > path.stat().st_size:
            raise ValueError(f"too short for its {element.count:,} {element.name} entries")


def _faces(ply: PlyData) -> np.ndarray:
    if "face" not in ply or not ply["face"].count:
        return NO_FACES
    lists = [prop.name for prop in ply["face"].properties if isinstance(prop, PlyListProperty)]
    faces = ply["face"][next((name for name in lists if name in FACE_LISTS), FACE_LISTS[0])]
    if faces.dtype != object:
        return faces
    fans = [(face[0], face[corner - 1], face[corner]) for face in faces for corner in range(2, len(face))]
    return np.array(fans, np.int64).reshape(-1, 3)


def write_mesh(path: Path, mesh: Mesh, comment: str | None = None, **extra: np.ndarray) -> None:
    """Writes a binary PLY laid out as ScanNet's; `extra` adds vertex properties."""
    alpha = np.full(len(mesh.xyz), 255, np.uint8)
    columns = dict(zip(("x", "y", "z", *COLOURS, "alpha"), (*mesh.xyz.T, *mesh.rgb.T, alpha))) | extra
    vertices = np.rec.fromarrays(list(columns.values()), [(name, values.dtype) for name, values in columns.items()])
    faces = np.empty(len(mesh.faces), [("count", "u1"), ("vertex_indices", "<i4", 3)])
    faces["count"], faces["vertex_indices"] = 3, mesh.faces
    lists = faces["vertex_indices"].view([("vertex_indices", "<i4", 3)])[:, 0]
    elements = [PlyElement.describe(vertices, "vertex"), *[PlyElement.describe(lists, "face")] * bool(len(faces))]
    # plyfile would write the faces one by one.
    header = PlyData(elements, byte_order="<", comments=[comment] if comment else []).header
    path.write_bytes(f"{header}\n".encode() + vertices.tobytes() + faces.tobytes())
