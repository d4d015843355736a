"""What a real reconstruction gets wrong, beyond what its cameras miss. Each flaw takes a mesh and gives one."""

import numpy as np

from superseg.pipeline.io.colours import GREY
from superseg.pipeline.io.mesh import NO_FACES, Mesh

from ..scanner import faces_between, mean_around
from .dice import Dice

WAVES = 8  # in one field
WARM = np.array([1, 0, -1.3])  # the tint of lamps
MOST_POINTS = 60_000  # in a cloud


def field(xyz: np.ndarray, wavelength: float, dice: Dice, channels: int = 1) -> np.ndarray:
    """Smooth noise at [N, D] positions: [N, channels], with a deviation of about 1."""
    rates = dice.normal(0, 2 * np.pi / wavelength / 3**0.5, (xyz.shape[1], WAVES)).astype(np.float32)
    waves = np.sin(xyz @ rates + dice.uniform(0, 2 * np.pi, WAVES).astype(np.float32))
    return waves @ dice.normal(0, (2 / WAVES) ** 0.5, (WAVES, channels)).astype(np.float32)


def warped(mesh: Mesh, dice: Dice) -> Mesh:
    """Bent as a whole, stepped where two sweeps of the camera meet, and rough in places."""
    xyz, sweeps = mesh.xyz, 8
    sweep = field(xyz, dice(2, 6), dice, sweeps).argmax(1)
    shift = dice.normal(0, dice.skewed(0.002, 0.03), (sweeps, 3))[sweep] + dice(0, 0.035) * field(xyz, 8, dice, 3)
    roughness = dice.skewed(0.001, 0.008) * np.exp(0.8 * field(xyz, 2.5, dice)).clip(None, 3.5)
    shift += roughness * (field(xyz, 0.15, dice, 3) + field(xyz, 0.5, dice, 3))
    return mesh._replace(xyz=(xyz + shift).astype(np.float32))


def lit(mesh: Mesh, pleated: np.ndarray, dice: Dice) -> Mesh:
    """Uneven light, and the shadows of folds on the [N] `pleated` vertices."""
    xyz, rgb = mesh.xyz, (mesh.rgb / 255) ** dice(0.7, 1.4)
    light = dice(0, 0.25) * field(xyz, 3, dice) + dice.skewed(0.01, 0.15) * field(xyz, 0.6, dice)
    light += dice(0.03, 0.25) * pleated[:, None] * field(xyz[:, :2], dice(0.15, 0.35), dice)
    rgb *= np.exp(light + WARM * (dice(-0.05, 0.18) + dice(0, 0.06) * field(xyz, 3, dice)))
    rgb *= 255 * dice(0.25, 0.62) / rgb.mean()  # as a camera sets its exposure
    return mesh._replace(rgb=rgb.clip(0, 255).astype(np.uint8))


def patchy(mesh: Mesh, owner: np.ndarray, dice: Dice) -> tuple[Mesh, np.ndarray]:
    """Dark and shiny objects lose pieces, and a scan may end early at a side or the top. Also gives the rows kept."""
    xyz, ragged = mesh.xyz, field(mesh.xyz, 0.25, dice)[:, 0]
    tolerance = np.where(dice.random(owner.max() + 1) < dice(0, 0.3), dice.uniform(0.3, 1.5, owner.max() + 1), np.inf)
    kept = field(xyz, 0.7, dice)[:, 0] + 0.3 * ragged < tolerance[owner]
    edge = 0.15 * field(xyz, 2, dice)[:, 0] + 0.03 * ragged
    for _ in dice.up_to(dice.pick([0, 2])):
        along = xyz[:, :2] @ dice.normal(size=2) / 1.25 + edge
        kept &= along < np.quantile(along, dice(0.7, 0.95))
    if dice.chance(0.3):
        kept &= xyz[:, 2] + 1.5 * edge < dice(1.2, 2.3)
    return _part(mesh, kept)


def doubled(mesh: Mesh, dice: Dice) -> tuple[Mesh, np.ndarray]:
    """A part appears twice, where the camera lost its place. Also gives each vertex's row in `mesh`."""
    nearness = field(mesh.xyz, 4, dice)[:, 0] + 0.3 * field(mesh.xyz, 0.3, dice)[:, 0]
    ghost, rows = _part(mesh, nearness > np.quantile(nearness, 1 - dice.skewed(0, 0.3)))
    xyz = np.vstack([mesh.xyz, ghost.xyz + dice.normal(0, 0.04, 3)], dtype=np.float32)
    both = Mesh(xyz, np.vstack([mesh.rgb, ghost.rgb]), np.vstack([mesh.faces, ghost.faces + len(mesh.xyz)]))
    return both, np.append(np.arange(len(mesh.xyz)), rows)


def as_cloud(mesh: Mesh, spacing: float, dice: Dice) -> tuple[Mesh, np.ndarray]:
    """Points on the faces, and a vertex near each. A simplified mesh has most where it bends. Some get no colour."""
    bend = np.linalg.norm(mean_around(mesh.xyz, mesh.faces) - mesh.xyz, axis=1)
    weight = 1 + dice(0, 3) * (bend / np.median(bend) - 1).clip(0, 2)[mesh.faces[:, 0]]
    count = min(len(mesh.xyz) * np.exp(dice(-1.1, 1)), MOST_POINTS * (0.035 / spacing) ** 2)
    faces = mesh.faces.repeat((count * weight / weight.sum() + dice.random(len(weight))).astype(int), 0)
    shares = dice.dirichlet(np.ones(3), len(faces)).astype(np.float32)
    rows = faces[np.arange(len(faces)), shares.argmax(1)]
    rgb = np.full((len(rows), 3), GREY, np.uint8) if dice.chance(0.2) else mesh.rgb[rows]
    return Mesh(np.einsum("nc,nci->ni", shares, mesh.xyz[faces]), rgb, NO_FACES), rows


def _part(mesh: Mesh, kept: np.ndarray) -> tuple[Mesh, np.ndarray]:
    rows, faces = faces_between(mesh.faces, kept)
    return Mesh(mesh.xyz[rows], mesh.rgb[rows], faces), rows
