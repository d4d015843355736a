"""Meshes and clouds, and their PLY files."""

import io
import re
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import BinaryIO, NamedTuple

import numpy as np
from plyfile import PlyData, PlyElement, PlyElementParseError, PlyListProperty, PlyParseError

from ..errors import reading
from .colours import COLOURS, GREY, as_bytes, named_colours

MAX_POINTS = 50_000_000
MAX_FACES = 2 * MAX_POINTS
MAX_HEADER_BYTES = 2**20
FACE_LISTS = ("vertex_indices", "vertex_index")
NO_FACES = np.empty((0, 3), np.int32)

Fields = dict[str, np.ndarray]  # a value for each point, by a name in lower case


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
    rgb = np.full(xyz.shape, GREY, np.uint8) if colours is None else as_bytes(colours)
    return Mesh(
        xyz.astype(np.promote_types(xyz.dtype, np.float32), copy=False), rgb, np.ascontiguousarray(faces, np.int32)
    )


def check_count(points: int) -> None:
    if points > MAX_POINTS:
        raise ValueError(f"{points:,} points are over the limit of {MAX_POINTS:,}")


def fields_of(records: np.ndarray) -> Fields:
    return {name.lower(): records[name] for name in records.dtype.names or ()}


def positions(fields: Fields) -> np.ndarray:
    if not fields.keys() >= {*"xyz"}:
        raise ValueError(f"its points have no x, y and z, only {', '.join(fields) or 'nothing'}")
    return np.stack([fields[axis] for axis in "xyz"], 1)


def read_mesh(path: Path) -> Mesh:
    """A dataset's PLY file, all of whose points must be finite."""
    ply = read_ply(path)
    with reading(path):
        fields = fields_of(ply["vertex"].data)
        if not np.isfinite(xyz := positions(fields)).all():
            raise ValueError("some of its vertices are not finite")
        return make_mesh(xyz, named_colours(fields)[0], ply_faces(ply))


def read_ply(path: Path) -> PlyData:
    with reading(path):
        try:
            try:  # Triangles are read hundreds of times faster once plyfile is told to expect them.
                return _read_elements(path, dict.fromkeys(FACE_LISTS, 3) | {"texcoord": 6})
            except PlyElementParseError as error:
                if "list length" not in error.message:
                    raise
                return _read_elements(path, {})
        except PlyElementParseError as error:
            raise ValueError(f"{error.element.name} {error.row} is cut short or malformed") from error
        except PlyParseError as error:
            raise ValueError(f"its PLY header is malformed at line {error.line}") from error


def _read_elements(path: Path, list_lengths: dict[str, int]) -> PlyData:
    with path.open("rb") as file:
        ply = _read_header(file)
        _check_counts(ply, path.stat().st_size)
        body: object = file
        if ply.text:  # plyfile would take a blank line for an entry.
            body = SimpleNamespace(
                readline=partial(next, filter(str.strip, io.TextIOWrapper(file, "ascii", "replace")), "")
            )
        for element in ply:
            element._read(body, ply.text, ply.byte_order, "c", list_lengths if element.name == "face" else {})
    return ply


def _read_header(file: BinaryIO) -> PlyData:
    """plyfile wants plain ASCII without indents or blank lines, which other programs do not insist on."""
    start = file.read(MAX_HEADER_BYTES)
    if not (end := re.search(rb"(?i)[\r\n][ \t]*end_header[ \t]*(?:\r?\n|\r)", start)):
        raise ValueError("it has no PLY header")
    file.seek(end.end())
    lines = [line.strip() for line in start[: end.end()].decode("utf-8-sig", "replace").splitlines()]
    comments = [line[8:].strip() for line in lines if line.lower().startswith("comment")]
    rest = "".join(
        f"{line.lower()}\n" for line in lines if line and not line.lower().startswith(("comment", "obj_info"))
    )
    ply = PlyData._parse_header(io.BytesIO(rest.encode("ascii", "replace")))
    ply._comments = comments  # Its setter would refuse all but ASCII.
    return ply


def _check_counts(header: PlyData, size: int) -> None:
    """Refuses a header that promises more than we take or the file holds, before any memory is set aside."""
    least = 0
    for element in header.elements:
        limit = MAX_POINTS if element.name == "vertex" else MAX_FACES
        if element.count > limit:
            raise ValueError(f"{element.count:,} {element.name} entries are over the limit of {limit:,}")
        sizes = (
            1 if header.text or isinstance(p, PlyListProperty) else np.dtype(p.val_dtype).itemsize
            for p in element.properties
        )
        if (least := least + element.count * sum(sizes)) > size:
            raise ValueError(f"too short for its {element.count:,} {element.name} entries")


def ply_polygons(ply: PlyData) -> np.ndarray:
    """[F, corners], or [F] arrays if their lengths differ."""
    if "face" not in ply or not ply["face"].count:
        return NO_FACES
    lists = [prop.name for prop in ply["face"].properties if isinstance(prop, PlyListProperty)]
    return ply["face"][next((name for name in lists if name in FACE_LISTS), FACE_LISTS[0])]


def ply_faces(ply: PlyData) -> np.ndarray:
    if (faces := ply_polygons(ply)).dtype != object:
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
    elements = [PlyElement.describe(vertices, "vertex")]
    if len(faces):
        elements.append(PlyElement.describe(lists, "face"))
    # plyfile would write the faces one by one.
    header = PlyData(elements, byte_order="<", comments=[comment] if comment else []).header
    path.write_bytes(f"{header}\n".encode() + vertices.tobytes() + faces.tobytes())
