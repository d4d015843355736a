"""Scans a room of boxes as an RGB-D reconstruction would: a distance volume, meshed where cameras saw it."""

import numpy as np
from numba import njit

from superseg.pipeline.io.mesh import Mesh

from .items import Item, rotation
from .placement import Room

NOISE = 0.0015  # metres
CAMERAS = 5


def scan(room: Room, spacing: float, random: np.random.Generator) -> tuple[Mesh, np.ndarray]:
    """The mesh, and the [N] box that each vertex lies on, counted over all items."""
    size, items = room.size, room.items
    origin = -spacing * random.uniform(1.2, 1.8, 3)
    shape = np.ceil((np.append(size, room.height) + spacing - origin) / spacing).astype(int) + 1
    distance, nearest = np.full(shape, 2 * spacing, np.float32), np.zeros(shape, np.int32)
    boxes = [(item, np.reshape(box, (3, 2))) for item in items for box in item.boxes]
    for number, (item, box) in enumerate(boxes):
        _add_box(distance, nearest, number, item, box, origin, spacing)

    xyz, cells, faces = _surface(distance)
    cameras = random.uniform((0.5, 0.5, 1.2), (*(size - 0.5), 1.8), (CAMERAS, 3))
    seen = np.zeros(len(xyz), np.bool_)
    _look(distance, xyz, (cameras - origin) / spacing, seen)
    used, faces = np.unique(faces[seen[faces].all(1)], return_inverse=True)
    xyz = origin + spacing * xyz[used]
    corners = cells[used, None] + np.indices((2, 2, 2)).reshape(3, 8).T
    closest = corners[np.arange(len(used)), np.abs(distance[*corners.T]).argmin(0)]
    box_number = nearest[*closest.T]

    # Any item may have any colour, so colour says nothing of the class. Matching chairs share theirs.
    palette = {tuple(item.boxes): random.uniform(40, 215, 3) for item in items}
    paint = np.array([palette[tuple(item.boxes)] for item, _ in boxes])
    light = 1 + 0.15 * np.sin(xyz @ random.normal(0, 1.5, 3))
    rgb = paint[box_number] * light[:, None] + random.normal(0, 6, xyz.shape)
    drift = 0.008 * np.sin(xyz @ random.normal(0, 1.5, (3, 3)))
    xyz += drift + random.normal(0, NOISE * spacing / 0.05, xyz.shape)
    xyz[:, :2] = xyz[:, :2] @ rotation(random.uniform(0, 2 * np.pi)).T
    xyz[:, :2] -= xyz[:, :2].min(0)
    mesh = Mesh(xyz.astype(np.float32), rgb.clip(0, 255).astype(np.uint8), faces.reshape(-1, 3).astype(np.int32))
    return mesh, box_number


def _add_box(
    distance: np.ndarray, nearest: np.ndarray, number: int, item: Item, box: np.ndarray, origin: np.ndarray,
    spacing: float,
) -> None:  # fmt: skip
    """Lowers the signed distance around a [3, 2] box of the item's frame."""
    turn, half = rotation(item.angle), (box[:, 1] - box[:, 0]) / 2
    centre = np.append(item.origin + turn @ box[:2].mean(1), box[2].mean())
    reach = np.append(np.abs(turn) @ half[:2], half[2]) + 2 * spacing
    low, high = (((centre + sign * reach - origin) / spacing).astype(int).clip(0, distance.shape) for sign in (-1, 1))
    window = tuple(slice(*ends) for ends in zip(low, high))
    x, y, z = (index * spacing + shift for index, shift in zip(np.ogrid[window], origin - centre))
    across, along = x * turn[0, 0] + y * turn[1, 0], x * turn[0, 1] + y * turn[1, 1]
    outside = np.maximum(np.maximum(abs(across) - half[0], abs(along) - half[1]), abs(z) - half[2])
    closer = outside < distance[window]
    distance[window][closer], nearest[window][closer] = outside[closer], number


def _surface(distance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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


@njit(cache=True, nogil=True)
def _look(distance: np.ndarray, xyz: np.ndarray, cameras: np.ndarray, seen: np.ndarray) -> None:
    """Marks the vertices that some camera sees; all in grid units."""
    for vertex in range(len(xyz)):
        x, y, z = xyz[vertex, 0], xyz[vertex, 1], xyz[vertex, 2]
        for camera in range(len(cameras)):
            dx, dy, dz = cameras[camera, 0] - x, cameras[camera, 1] - y, cameras[camera, 2] - z
            steps = int(np.sqrt(dx * dx + dy * dy + dz * dz)) + 1
            step = 2  # The first steps graze the vertex's own surface.
            while step < steps:
                t = step / steps
                if distance[round(x + t * dx), round(y + t * dy), round(z + t * dz)] < 0:
                    break
                step += 1
            if step >= steps:
                seen[vertex] = True
                break
