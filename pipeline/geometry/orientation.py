"""Finds which of the six axis directions is up in a scan of rooms."""

import numpy as np
from scipy.spatial import KDTree

from ..errors import NeedsOption
from .voxels import voxelize

# Rotations, as the axes that become x, y and z. A mirror would turn the faces inside out.
ROTATIONS = {
    "z": (1, 2, 3), "y": (1, -3, 2), "x": (2, 3, 1), "-z": (1, -2, -3), "-y": (1, 3, -2), "-x": (2, -3, -1),
}  # fmt: skip
CELL = 0.1  # metres. One point for each cell makes counts stand for areas, at any density.
MAX_POINTS, MAX_NORMALS, NEIGHBOURS = 400_000, 10_000, 9
FLOOR, TABLE, REACH, CEILING = 0.25, 0.66, 1.1, 3.0  # metres above the lowest points
TIE, CLEAR_LEAD = 0.1, 1.5  # in units of `_evidence`


def turned(xyz: np.ndarray, up: str) -> np.ndarray:
    order = np.array(ROTATIONS[up])
    return xyz[..., abs(order) - 1] * np.sign(order)


def find_up(xyz: np.ndarray, usual: str | None) -> str:
    """For [N, 3] points in metres. The format's `usual` direction wins a tie; any other must lead clearly."""
    points, normals = _surface(xyz)
    variances, directions = np.linalg.eigh(np.cov(points.T, bias=True))
    if variances[0] < (CELL / 2) ** 2:  # One plane says nothing either way, and holds no object.
        return usual or "xyz"[abs(directions[:, 0]).argmax()]
    scores = {up: _evidence(turned(points, up), turned(normals, up)) for up in ROTATIONS}
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if usual and scores[usual] >= scores[best] - TIE:
        return usual
    if scores[best] < scores[second] + CLEAR_LEAD:
        raise NeedsOption(f"its up axis may be {best} or {second}", "up")
    return best


def _evidence(points: np.ndarray, normals: np.ndarray) -> float:
    """How much [K, 3] points with z up look like a room. The weights of the cues were set by hand."""
    vertical = _levelled(normals)
    height, facing = points @ vertical, abs(normals @ vertical)
    bottom, top = np.quantile(height, [0.01, 0.995])
    height, span = height - bottom, top - bottom
    level, upright = facing > 0.9, facing < 0.3
    sloping, floor = ~level & ~upright, level & (height < FLOOR)
    column = np.unique(points[:, :2] // (2 * CELL) @ [2**20, 1], return_inverse=True)[1]
    grounded = np.isin(column, column[height < FLOOR])

    def log_share(chosen: np.ndarray) -> float:
        return np.log(chosen.mean() + 0.01)

    def near(distance: np.ndarray) -> np.ndarray:
        return ~level & (distance > FLOOR) & (distance < 1)

    cues = {
        "there is a floor": 0.5 * log_share(floor),
        "little lies below it": -10 * np.median(height[floor]) if floor.any() else -10 * FLOOR,
        "things stand on it": log_share(near(height)) - 0.5 * log_share(near(span - height)),
        "much is upright": 3 * upright.mean(),
        "and reaches down to the floor": 3 * grounded[upright].mean() if upright.any() else 0,
        "tables have their height": 0.6 * log_share(level & (height > TABLE) & (height < 1)),
        "ceilings are seldom scanned whole": -4 * np.mean(level & (height > REACH)),
        "clutter is within reach": 0.3
        * (log_share(sloping & (height < REACH)) - log_share(sloping & (height > REACH))),
        "most of it lies low": -3 * height.mean() / max(span, CELL),
        "little slopes": -5 * sloping.mean(),
        "rooms are low": -4 * np.log(max(span / CEILING, 1)),
        "the scan does not lean": -5 * np.arccos(min(vertical[2], 1)),
    }
    return float(sum(cues.values()))


def _levelled(normals: np.ndarray) -> np.ndarray:
    """The commonest of the [K, 3] normals near z. Scans lean by up to 20 degrees."""
    vertical = np.array([0.0, 0, 1])
    for least in (0.9, 0.95, 0.98, 0.98):
        cosines = normals @ vertical
        if (near := abs(cosines) > least).any():
            vertical = np.sign(cosines[near]) @ normals[near]
            vertical /= np.linalg.norm(vertical)
    return vertical


def _surface(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[K, 3] points spread evenly over the surfaces, and their unsigned normals."""
    xyz = np.ascontiguousarray(xyz[:: len(xyz) // MAX_POINTS + 1])
    cells = xyz[voxelize(xyz / CELL)[2]]
    points = cells[np.random.default_rng(0).permutation(len(cells))[:MAX_NORMALS]]
    near = cells[KDTree(cells).query(points, range(1, min(NEIGHBOURS, len(cells)) + 1))[1]]
    near = near - near.mean(1, keepdims=True)
    return points, np.linalg.eigh(near.mT @ near)[1][..., 0]
