"""Surface normals of a cloud, from each point's nearest neighbours."""

import numpy as np
from numba import njit


def sharp_normals(xyz: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """[N, 3] unoriented. A plane fitted at a crease is blurred, so each point takes the best of its neighbours'."""
    return _best_planes(xyz, neighbours, *fit_planes(xyz, neighbours))


@njit(cache=True, nogil=True, fastmath=True)
def fit_planes(xyz: np.ndarray, neighbours: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """[N, 3] directions of least spread, zero where there is none; [N, 3] centres; [N] mean squared residuals."""
    normals, centres = np.zeros(xyz.shape, np.float32), np.empty(xyz.shape, np.float32)
    residuals, mean, c, count = np.ones(len(xyz), np.float32), np.empty(3), np.empty((3, 3)), neighbours.shape[1]
    for point in range(len(xyz)):
        mean[:], c[:] = 0, 0
        for other in neighbours[point]:
            for i in range(3):
                mean[i] += xyz[other, i] / count
        for other in neighbours[point]:
            for i in range(3):
                for j in range(3):
                    c[i, j] += (xyz[other, i] - mean[i]) * (xyz[other, j] - mean[j])
        centres[point, 0], centres[point, 1], centres[point, 2] = mean[0], mean[1], mean[2]
        normals[point, 0], normals[point, 1], normals[point, 2] = least_spread(c)
        residuals[point] = 0 if normals[point].any() else 1
        for i in range(3):
            for j in range(3):
                residuals[point] += normals[point, i] * c[i, j] * normals[point, j] / count
    return normals, centres, residuals


@njit(cache=True, nogil=True, fastmath=True)
def _best_planes(
    xyz: np.ndarray, neighbours: np.ndarray, normals: np.ndarray, centres: np.ndarray, residuals: np.ndarray
) -> np.ndarray:
    chosen = np.empty_like(normals)
    for point in range(len(xyz)):
        best, least = point, 1e30
        for other in neighbours[point]:
            height = 0.0
            for axis in range(3):
                height += (xyz[point, axis] - centres[other, axis]) * normals[other, axis]
            cost = residuals[other] + height * height / 2
            best = other if cost < least else best
            least = min(least, cost)
        for axis in range(3):
            chosen[point, axis] = normals[best, axis]
    return chosen


@njit(cache=True, nogil=True, fastmath=True)
def region_normals(xyz: np.ndarray, region: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """[S, 3] normals of the planes that fit each region's points, whose [S, 3] centres are given."""
    spread, normals = np.zeros((len(centres), 3, 3)), np.empty(centres.shape, np.float32)
    for point in range(len(xyz)):
        r = region[point]
        for i in range(3):
            for j in range(3):
                spread[r, i, j] += (xyz[point, i] - centres[r, i]) * (xyz[point, j] - centres[r, j])
    for r in range(len(centres)):
        normals[r, 0], normals[r, 1], normals[r, 2] = least_spread(spread[r])
    return normals


@njit(cache=True, nogil=True, fastmath=True)
def least_spread(c: np.ndarray) -> tuple[float, float, float]:
    """The unit direction in which a [3, 3] covariance is smallest; zero if it is that of a point or a line."""
    # The covariance's adjugate has the normal as its dominant direction; squaring leaves only that.
    xx, yy, zz = (
        c[1, 1] * c[2, 2] - c[1, 2] ** 2,
        c[0, 0] * c[2, 2] - c[0, 2] ** 2,
        c[0, 0] * c[1, 1] - c[0, 1] ** 2,
    )
    xy, xz = c[0, 2] * c[1, 2] - c[0, 1] * c[2, 2], c[0, 1] * c[1, 2] - c[0, 2] * c[1, 1]
    yz = c[0, 1] * c[0, 2] - c[0, 0] * c[1, 2]
    if xx + yy + zz < 1e-30:
        return 0.0, 0.0, 0.0
    for _ in range(5):
        s = 1 / (xx + yy + zz) ** 2
        xx, yy, zz, xy, xz, yz = (
            s * (xx * xx + xy * xy + xz * xz), s * (xy * xy + yy * yy + yz * yz), s * (xz * xz + yz * yz + zz * zz),
            s * (xx * xy + xy * yy + xz * yz), s * (xx * xz + xy * yz + xz * zz), s * (xy * xz + yy * yz + yz * zz),
        )  # fmt: skip
    x, y, z = (xx, xy, xz) if xx >= max(yy, zz) else (xy, yy, yz) if yy >= zz else (xz, yz, zz)
    length = np.sqrt(x * x + y * y + z * z)
    return x / length, y / length, z / length
