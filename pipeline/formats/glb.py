"""GLB, and the colours of textured meshes."""

from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from ..errors import reading
from ..mesh import NO_FACES, Mesh, make_mesh


def read(path: Path) -> Mesh:
    """The parts follow each other in the order of the file's meshes, each where its node puts it."""
    with reading(path, Exception):  # trimesh has no error of its own.
        scene = trimesh.load_scene(path, path.suffix[1:].lower(), process=False)
        nodes, parts, start = scene.graph.geometry_nodes, [], 0
        for name, part in scene.geometry.items():
            for node in nodes[name] if isinstance(part, trimesh.Trimesh | trimesh.PointCloud) else ():
                matrix = scene.graph[node][0]
                xyz = np.asarray(part.vertices) @ matrix[:3, :3].T + matrix[:3, 3]
                parts.append((xyz, _colours(part), np.asarray(getattr(part, "faces", NO_FACES)) + start))
                start += len(xyz)
        if not parts:
            raise ValueError("it holds no mesh or cloud")
        mesh = make_mesh(*map(np.concatenate, zip(*parts)))
        if not np.nan_to_num(mesh.xyz).any():
            raise ValueError("its points cannot be decoded; export it without Draco compression")
        return mesh


def _colours(part: Any) -> np.ndarray:
    visual, colours = part.visual, np.empty(0)
    if isinstance(visual, trimesh.visual.TextureVisuals):
        given = visual.vertex_attributes.get("color")  # With a material, trimesh keeps a vertex's colour here.
        given = given >> 8 if given is not None and given.dtype == np.uint16 else given
        textured = visual.uv is not None and given is None
        colours = visual.to_color().vertex_colors if textured else given if given is not None else colours
    elif visual is not None and visual.kind:
        colours = visual.vertex_colors
    if not len(colours):
        return np.full((len(part.vertices), 3), 128, np.uint8)
    return np.broadcast_to(trimesh.visual.to_rgba(colours)[..., :3], (len(part.vertices), 3))
