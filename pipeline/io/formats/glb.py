"""Binary glTF. trimesh would ignore its quantization, texture transforms and colour space."""

import io
import struct
from base64 import b64decode
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import orjson
from scipy.spatial.transform import Rotation

from ..colours import GREY, to_linear, to_srgb
from ..mesh import MAX_FACES, NO_FACES, check_count, make_mesh
from .scan_file import Request, ScanFile, parsing
from .textures import find_beside, read_image, sample

TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
POINTS, TRIANGLES, STRIP, FAN = 0, 4, 5, 6
CLAMP, MIRROR = 33071, 33648
COMPRESSIONS = ("draco", "meshopt", "basisu")


def read(path: Path, request: Request) -> ScanFile:
    """The parts follow each other in the order of the file's meshes, each where its node puts it."""
    with parsing("GLB"):
        file = Gltf(path)
        placed = sorted(file.placed_meshes(), key=lambda pair: pair[0])
        parts = [(part, matrix) for mesh, matrix in placed for part in file.json["meshes"][mesh]["primitives"]]
        parts = [
            (part, matrix) for part, matrix in parts if part.get("mode", TRIANGLES) in (POINTS, TRIANGLES, STRIP, FAN)
        ]
        points = sum(file.json["accessors"][part["attributes"]["POSITION"]]["count"] for part, _ in parts)
    if needed := [name for name in file.json.get("extensionsRequired", []) if any(c in name for c in COMPRESSIONS)]:
        raise ValueError(f"it needs {needed[0]}; export it without compression")
    if not parts:
        raise ValueError("it holds no mesh or cloud")
    check_count(points)
    xyz, rgb, faces, start = [], [], [], 0
    with parsing("GLB"), np.errstate(invalid="ignore"):
        for part, matrix in parts:
            xyz.append(file.values(part["attributes"]["POSITION"]) @ matrix[:3, :3].T + matrix[:3, 3])
            rgb.append(file.colours(part, len(xyz[-1])))
            faces.append(file.faces(part, len(xyz[-1])) + start)
            start += len(xyz[-1])
    mesh = make_mesh(np.concatenate(xyz), np.concatenate(rgb), np.concatenate(faces))
    # glTF is meant to be in metres with y up, but converters often leave a scan as it was.
    return ScanFile(mesh, " and ".join(sorted(file.sources)) or None, usual_up="y")


class Gltf:
    def __init__(self, path: Path) -> None:
        data = memoryview(path.read_bytes())
        magic, version, _, length = struct.unpack_from("<4sIII", data)
        if (magic, version) != (b"glTF", 2):
            raise ValueError("not glTF 2")
        self.path, self.json, self.binary = path, orjson.loads(data[20 : 20 + length]), data[28 + length :]
        self.sources: set[str] = set()  # of the colours
        self.image = cache(self._image)

    def placed_meshes(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each mesh that the scene shows, and its [4, 4] matrix."""
        roots = self.json["scenes"][self.json.get("scene", 0)]["nodes"]
        pending, seen = [(number, np.eye(4)) for number in roots], set()
        for number, parent in pending:
            if number in seen:
                raise ValueError("a node has two parents")
            seen.add(number)
            node, own = self.json["nodes"][number], np.eye(4)
            own[:3, :3] = Rotation.from_quat(node.get("rotation", [0, 0, 0, 1])).as_matrix() * node.get("scale", 1)
            own[:3, 3] = node.get("translation", 0)
            matrix = parent @ (np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else own)
            pending += [(child, matrix) for child in node.get("children", [])]
            if "mesh" in node:
                yield node["mesh"], matrix

    def values(self, number: int) -> np.ndarray:
        """An accessor's [count, width] values. Normalized integers become fractions."""
        accessor = self.json["accessors"][number]
        dtype, shape = np.dtype(TYPES[accessor["componentType"]]), (accessor["count"], WIDTHS[accessor["type"]])
        if shape[0] > 3 * MAX_FACES:
            raise ValueError("too many values")
        values = self._array(accessor, dtype, shape) if "bufferView" in accessor else np.zeros(shape, dtype)
        if sparse := accessor.get("sparse"):
            rows = self._array(
                sparse["indices"], np.dtype(TYPES[sparse["indices"]["componentType"]]), (sparse["count"], 1)
            )
            values = values.copy()
            values[rows[:, 0]] = self._array(sparse["values"], dtype, (sparse["count"], shape[1]))
        return np.maximum(values / np.iinfo(dtype).max, -1) if accessor.get("normalized") else values

    def faces(self, part: dict[str, Any], points: int) -> np.ndarray:
        if (mode := part.get("mode", TRIANGLES)) == POINTS:
            return NO_FACES
        index = self.values(part["indices"])[:, 0].astype(np.int64) if "indices" in part else np.arange(points)
        if mode == TRIANGLES:
            return index.reshape(-1, 3)
        faces = np.stack([index[:-2] if mode == STRIP else index[:1].repeat(len(index) - 2), index[1:-1], index[2:]], 1)
        if mode == STRIP:
            faces[1::2] = faces[1::2, ::-1]
        return faces

    def colours(self, part: dict[str, Any], points: int) -> np.ndarray:
        """[points, 3] bytes: the product of the vertices' colours, the texture and the material's factor."""
        attributes, factors = part["attributes"], []
        material = (
            self.json["materials"][part["material"]].get("pbrMetallicRoughness", {}) if "material" in part else {}
        )
        if "COLOR_0" in attributes:
            accessor, values = self.json["accessors"][attributes["COLOR_0"]], self.values(attributes["COLOR_0"])[:, :3]
            if values.dtype.kind == "u":
                values = values / np.iinfo(values.dtype).max
            # They should be linear, but eight bits are too few for that, and programs that use them write sRGB.
            factors.append(to_linear(values) if TYPES[accessor["componentType"]] == "u1" else values)
            self.sources.add("its vertices")
        if (
            "baseColorTexture" in material
            and (pixels := self._pixels(material["baseColorTexture"], attributes)) is not None
        ):
            factors.append(to_linear(pixels / 255))
            self.sources.add("its textures")
        if "baseColorFactor" in material and "COLOR_0" not in attributes:
            factors.append(np.broadcast_to(material["baseColorFactor"][:3], (points, 3)))
            self.sources.update(() if factors[1:] else ["its materials"])
        if not factors:
            return np.full((points, 3), GREY, np.uint8)
        return np.rint(255 * to_srgb(np.nan_to_num(np.prod(factors, 0)))).astype(np.uint8)

    def _pixels(self, reference: dict[str, Any], attributes: dict[str, int]) -> np.ndarray | None:
        texture, transform = self.json["textures"][reference["index"]], reference.get("extensions", {})
        transform = transform.get("KHR_texture_transform", {})
        source = texture.get("extensions", {}).get("EXT_texture_webp", texture)["source"]
        coordinates = f"TEXCOORD_{transform.get('texCoord', reference.get('texCoord', 0))}"
        if coordinates not in attributes or (image := self.image(source)) is None:
            return None
        cos, sin = np.cos(angle := transform.get("rotation", 0)), np.sin(angle)
        uv = self.values(attributes[coordinates]) * transform.get("scale", 1.0) @ [[cos, -sin], [sin, cos]]
        uv += transform.get("offset", 0)
        sampler = self.json["samplers"][texture["sampler"]] if "sampler" in texture else {}
        for axis, wrap in enumerate((sampler.get("wrapS"), sampler.get("wrapT"))):
            if wrap == CLAMP:
                uv[:, axis] = uv[:, axis].clip(0, 1)
            elif wrap == MIRROR:
                uv[:, axis] = 1 - abs(uv[:, axis] % 2 - 1)
        return sample(image, uv)

    def _image(self, number: int) -> np.ndarray | None:
        image = self.json["images"][number]
        if "bufferView" in image:
            return read_image(io.BytesIO(self._bytes(image["bufferView"])))
        if image["uri"].startswith("data:"):
            return read_image(io.BytesIO(b64decode(image["uri"].partition(",")[2])))
        path = find_beside(self.path, unquote(image["uri"]))
        return read_image(path) if path else None

    def _bytes(self, number: int) -> memoryview:
        view = self.json["bufferViews"][number]
        if "uri" in self.json["buffers"][view["buffer"]]:
            raise ValueError("its data lies in another file")
        return self.binary[view.get("byteOffset", 0) :][: view["byteLength"]]

    def _array(self, accessor: dict[str, Any], dtype: np.dtype, shape: tuple[int, int]) -> np.ndarray:
        stride = self.json["bufferViews"][accessor["bufferView"]].get("byteStride", dtype.itemsize * shape[1])
        data = self._bytes(accessor["bufferView"])
        return np.ndarray(shape, dtype, data, accessor.get("byteOffset", 0), (stride, dtype.itemsize))
