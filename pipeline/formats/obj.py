"""OBJ. Its points are its `v` lines."""

import io
import re
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from trimesh.exchange.obj import load_obj

from ..errors import reading
from ..mesh import NO_FACES, Mesh, make_mesh
from . import glb


def read(path: Path) -> Mesh:
    text = path.read_text("utf-8-sig", "replace").replace("\t", " ")
    # Given texture coordinates or materials, trimesh would split, reorder and drop vertices.
    bare = re.sub(r"/\S*|(?m:^(?:usemtl|vt|vn).*)", "", text)
    with reading(path, Exception):  # trimesh has no error of its own.
        loaded = load_obj(io.StringIO(bare), skip_materials=True, maintain_order=True)
        (part,) = loaded.get("geometry", {"": loaded}).values() or [{"vertices": np.empty((0, 3))}]
        mesh = make_mesh(part["vertices"], part.get("vertex_colors"), np.asarray(part.get("faces", NO_FACES)))
    if "vertex_colors" in part or "mtllib" not in text:
        return mesh
    textured = glb.read(path)
    nearest = KDTree(np.nan_to_num(textured.xyz)).query(np.nan_to_num(mesh.xyz))[1]
    return mesh._replace(rgb=textured.rgb[nearest])
