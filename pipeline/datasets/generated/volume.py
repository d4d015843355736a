"""The signed distance to a room's boxes, on a grid, and the mesh of where it is zero."""

import numpy as np
from numba import njit

from .items import Box, Item, rotation


class Volume:
    """Distances are exact only within two cells of a surface."""

    def __init__(self, origin: np.ndarray, far_corner: np.ndarray, spacing: float, noise: np.ndarray) -> None:
        """`noise` is a smooth cube with a deviation of 1, which is repeated to make surfaces uneven."""
        self.origin, self.spacing, self.noise = origin, spacing, noise
        shape = np.ceil((far_corner + spacing - origin) / spacing).astype(int) + 1
        self.distance = np.full(shape, 2 * spacing, np.float32)
        self.nearest = np.zeros(shape, np.int32)  # the number of the nearest box

    def add(self, number: int, item: Item, box: Box) -> None:
        ends = np.reshape(box[:6], (3, 2))
        half, centre = (ends[:, 1] - ends[:, 0]) / 2, ends.mean(1)
        placed, turn, lean = np.eye(3), np.eye(3), np.eye(3)
        placed[:2, :2], turn[:2, :2], lean[1:, 1:] = rotation(item.angle), rotation(box.turn), rotation(box.lean)
        centre, axes = np.append(item.origin, 0) + placed @ centre, placed @ turn @ lean
        reach = np.abs(axes) @ half + 2 * self.spacing + 2 * box.lumps + box.folds + abs(box.bend)
        corners = np.stack([centre - reach, centre + reach]) - self.origin
        window = (corners / self.spacing).astype(int).clip(0, self.distance.shape)
        rounding, first = min(box.rounding, *half), self.origin - centre
        finish = np.array([rounding, box.cylinder, box.bend, box.taper, box.lumps, box.folds, box.hollow], float)
        _add_box(self.distance, self.nearest, number, window, first, self.spacing, axes, half, finish, self.noise)

    def boxes_at(self, cells: np.ndarray) -> np.ndarray:
        """For each of the [N, 3] cells, the box of the corner that is nearest to a surface."""
        corners = cells[:, None] + np.indices((2, 2, 2)).reshape(3, 8).T
        closest = corners[np.arange(len(cells)), np.abs(self.distance[*corners.T]).argmin(0)]
        return self.nearest[*closest.T]


@njit(cache=True, nogil=True)
def _add_box(
    distance: np.ndarray, nearest: np.ndarray, number: int, window: np.ndarray, first: np.ndarray, spacing: float,
    axes: np.ndarray, half: np.ndarray, finish: np.ndarray, noise: np.ndarray,
) -> None:  # fmt: skip
    """`first` is where the grid's first corner lies, from the box's centre."""
    rounding, cylinder, bend, taper, lumps, folds, hollow = finish
    period, fold_rate = len(noise), 14 + 7 * number % 37  # Each cloth has its own, in radians a metre.
    for i in range(window[0, 0], window[1, 0]):
        for j in range(window[0, 1], window[1, 1]):
            for k in range(window[0, 2], window[1, 2]):
                x, y, z = i * spacing + first[0], j * spacing + first[1], k * spacing + first[2]
                across = x * axes[0, 0] + y * axes[1, 0] + z * axes[2, 0]
                along = x * axes[0, 1] + y * axes[1, 1] + z * axes[2, 1]
                up = x * axes[0, 2] + y * axes[1, 2] + z * axes[2, 2]
                if taper:
                    narrowing = 1 - abs(taper) * min(max(0.5 - np.sign(taper) * up / (2 * half[2]), 0.0), 1.0)
                    across, along = across / narrowing, along / narrowing
                if bend:
                    along -= bend * min((across / half[0]) ** 2, 1.0)
                if folds:
                    along += folds * np.sin(fold_rate * across + 3 * np.sin(5 * across + 0.7 * up + number))
                a, b, c = abs(across) - half[0], abs(along) - half[1], abs(up) - half[2]
                if cylinder:
                    a, b = (np.hypot(across / half[0], along / half[1]) - 1) * min(half[0], half[1]), -np.inf
                outside = max(a, b, c)
                if rounding and outside > -rounding:
                    a, b, c = max(a + rounding, 0.0), max(b + rounding, 0.0), max(c + rounding, 0.0)
                    outside = np.sqrt(a * a + b * b + c * c) - rounding
                if lumps:
                    outside += lumps * noise[i % period, j % period, (k + number) % period]
                if not hollow:
                    if outside < distance[i, j, k]:
                        distance[i, j, k], nearest[i, j, k] = outside, number
                elif -outside > distance[i, j, k]:
                    distance[i, j, k], nearest[i, j, k] = min(-outside, 2 * spacing), number


def surface(distance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Surface nets: [N, 3] vertices in grid units, their [N, 3] cells, and [F, 3] outward faces."""
    inside, steps = distance < 0, np.eye(3, dtype=int)
    quads, crossings = [], []
    for axis in range(3):
        start = np.argwhere(np.diff(inside, axis=axis)[1:-1, 1:-1, 1:-1]) + 1
        here, there = distance[*start.T], distance[*(start + steps[axis]).T]
        crossings.append(start + steps[axis] * (here / (here - there))[:, None])
        u, v = steps[(axis + 1) % 3], steps[(axis + 2) % 3]
        around = np.ravel_multi_index(tuple((start[:, None] - [u + v, v, 0 * u, u]).T), distance.shape).T
        quads.append(np.where(here[:, None] < 0, around, around[:, ::-1]))
    cells, corners = np.unique(np.concatenate(quads).ravel(), return_inverse=True)
    sums = [np.bincount(corners, np.repeat(values, 4)) for values in np.concatenate(crossings).T]
    xyz = np.stack(sums, 1) / np.bincount(corners)[:, None]
    faces = corners.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return xyz, np.stack(np.unravel_index(cells, distance.shape), 1), faces
