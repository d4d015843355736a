"""Points on the faces of a mesh whose vertices are too far apart to show its surfaces, as a CAD model's are."""

import numpy as np

from ..io.mesh import NO_FACES, Mesh

SPARSE, DENSE = 0.1, 0.03  # metres between points
MAX_SAMPLES = 20_000_000


def filled_in(mesh: Mesh) -> Mesh:
    """A sparse mesh becomes a cloud that begins with its vertices. Any other scan is returned as it is."""
    some = mesh.faces[:: len(mesh.faces) // 10_000 + 1]
    if not len(some) or _areas(mesh.xyz[some]).mean() * len(mesh.faces) < len(mesh.xyz) * SPARSE**2:
        return mesh
    edges = np.cumsum(_areas(mesh.xyz[mesh.faces]), dtype=np.float64)
    count = min(int(edges[-1] / DENSE**2), MAX_SAMPLES)
    faces = mesh.faces[np.searchsorted(edges, (np.arange(count) + 0.5) * edges[-1] / count)]
    shares = np.random.default_rng(0).dirichlet(np.ones(3), count).astype(np.float32)
    xyz, rgb = (np.einsum("nc,nci->ni", shares, values[faces]) for values in (mesh.xyz, mesh.rgb))
    return Mesh(np.vstack([mesh.xyz, xyz]), np.vstack([mesh.rgb, rgb.round().astype(np.uint8)]), NO_FACES)


def _areas(corners: np.ndarray) -> np.ndarray:
    """Of [F, 3, 3] triangles."""
    return np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
