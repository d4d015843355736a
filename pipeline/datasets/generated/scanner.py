"""Scans a room of boxes as an RGB-D reconstruction would: a distance volume, meshed where cameras saw it."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter, uniform_filter

from superseg.pipeline.geometry.voxels import group_means
from superseg.pipeline.io.mesh import Mesh

from .items import Box, rotation
from .placement import Room
from .volume import Volume, surface

NOISE = 0.0015  # metres
SHADOW = 0.45  # metres. What is nearer than half of this darkens a surface.
NOISE_CELLS = 48  # The smooth noise repeats after so many.


class Capture(NamedTuple):
    """How well a room is scanned. The defaults give a clean scan. Lengths are in metres."""

    cameras: int = 5
    half_view: float = np.pi  # how far a camera sees to either side, in radians
    highest: float = 1.0  # the sine of the steepest angle at which it looks up
    reach: float = np.inf  # how far it sees
    margin: float = 0  # how far the scan goes on behind the walls, as through a door
    swelling: float = 0  # Fused surfaces lie so far outside the true ones.
    roughness: float = 0
    holes: float = 0  # about the share of the surfaces that is missing
    drift: float = 0.008
    exposure: float = 0  # the deviation of each camera's brightness
    shadows: float = 0  # how much darker corners are, and surfaces that face away from the light
    grain: float = 6  # the deviation of each point's colour, out of 255
    blur: int = 0  # passes that mix neighbouring colours


CLEAN = Capture()


def scan(room: Room, spacing: float, random: np.random.Generator, capture: Capture = CLEAN) -> tuple[Mesh, np.ndarray]:
    """The mesh, and the [N] box that each vertex lies on, counted over all items."""
    flaws = random.spawn(1)[0]  # With a stream of their own, a room is the same however it is captured.
    noise = gaussian_filter(flaws.standard_normal([NOISE_CELLS] * 3, np.float32), 2, mode="wrap")
    noise /= noise.std()
    margin = np.array([capture.margin, capture.margin, 0])
    origin = -spacing * random.uniform(1.2, 1.8, 3) - margin
    volume = Volume(origin, np.append(room.size, room.height) + margin, spacing, noise)
    boxes = [(item, box) for item in room.items for box in item.boxes]
    for number, (item, box) in enumerate(boxes):
        volume.add(number, item, _fused(box, capture, spacing) if capture.swelling else box)

    xyz, cells, faces = surface(volume.distance)
    places = random.uniform((0.5, 0.5, 1.2), (*(room.size - 0.5), 1.8), (capture.cameras, 3))
    headings = flaws.uniform(0, 2 * np.pi, capture.cameras)
    limits = np.cos(capture.half_view), capture.highest, capture.reach / spacing
    camera = _first_to_see(volume.distance, xyz, (places - origin) / spacing, headings, *limits)
    seen = (camera >= 0) & (noise[*(cells.T // 2 % NOISE_CELLS)] >= np.quantile(noise, capture.holes))
    used, faces = faces_between(faces, seen)
    xyz, cells = origin + spacing * xyz[used], cells[used]
    box_number = volume.boxes_at(cells)

    # An item without a paint may have any colour, so that colour says nothing of its class. Matching chairs share one.
    palette = {tuple(item.boxes): random.uniform(40, 215, 3) for item in room.items}
    paint = np.array([box.paint or item.paint or palette[tuple(item.boxes)] for item, box in boxes])[box_number]
    pattern = np.array([box.pattern for _, box in boxes])[box_number]
    shades = np.stack([noise[*((2 * cells.T + shift) % NOISE_CELLS)] for shift in (0, 11, 23)], 1)
    paint = paint * (1 + pattern[:, None] * (0.7 * shades[:, :1] + 0.3 * shades))
    light = 1 + 0.15 * np.sin(xyz @ random.normal(0, 1.5, 3))
    light += capture.exposure * flaws.standard_normal(capture.cameras)[camera[used]]
    if capture.shadows:
        light *= np.exp(capture.shadows * (_openness(volume, cells, flaws) - 0.4))
    rgb = paint * light[:, None]
    for _ in range(capture.blur):
        rgb = mean_around(rgb, faces)
    rgb = rgb + random.normal(0, capture.grain, xyz.shape)

    drift = capture.drift * np.sin(xyz @ random.normal(0, 1.5, (3, 3)))
    xyz += drift + random.normal(0, NOISE * spacing / 0.05, xyz.shape)
    xyz[:, :2] = xyz[:, :2] @ rotation(random.uniform(0, 2 * np.pi)).T
    xyz[:, :2] -= xyz[:, :2].min(0)
    return Mesh(xyz.astype(np.float32), rgb.clip(0, 255).astype(np.uint8), faces), box_number


def faces_between(faces: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the faces whose vertices are all `kept` [N]: the rows of those vertices, and the faces, renumbered."""
    faces = faces[kept[faces[:, 0]] & kept[faces[:, 1]] & kept[faces[:, 2]]]
    used = np.bincount(faces.ravel(), minlength=len(kept)) > 0
    return np.flatnonzero(used), (used.cumsum(dtype=np.int32) - 1)[faces]


def mean_around(values: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """[N, C] values of vertices, averaged over the faces that each one is part of."""
    of_faces = (values[faces[:, 0]] + values[faces[:, 1]] + values[faces[:, 2]]) / 3
    return group_means(of_faces.repeat(3, 0), faces.ravel(), len(values))


def _openness(volume: Volume, cells: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """How much light reaches each of the [N, 3] cells: about 0 on an open wall, and less in a corner."""
    free = uniform_filter(
        (volume.distance[::2, ::2, ::2] > 0).astype(np.float32), round(SHADOW / volume.spacing / 2) | 1
    )
    towards_light = np.append(random.uniform(-1, 1, 2), 1.5).round().astype(int)
    here, ahead, behind = (
        free[*(cells // 2 + step * towards_light).clip(0, np.array(free.shape) - 1).T] for step in (0, 1, -1)
    )
    return 2 * (here - 0.5).clip(None, 0.1) + (ahead - behind) / 2


def _fused(box: Box, capture: Capture, spacing: float) -> Box:
    """Thicker, blunter and rougher, as a reconstruction makes it. What is thinner than a cell would fall apart."""
    ends = np.reshape(box[:6], (3, 2))
    half = np.maximum((ends[:, 1] - ends[:, 0]) / 2 + (0 if box.hollow else capture.swelling), 0.6 * spacing)
    swollen = (ends.mean(1)[:, None] + half[:, None] * [-1, 1]).ravel()
    rounding, lumps = box.rounding + capture.swelling, box.lumps + capture.roughness
    return box._replace(**dict(zip(Box._fields, swollen)), rounding=rounding, lumps=lumps)


@njit(cache=True, nogil=True)
def _first_to_see(
    distance: np.ndarray, xyz: np.ndarray, cameras: np.ndarray, headings: np.ndarray, widest: float, highest: float,
    reach: float,
) -> np.ndarray:  # fmt: skip
    """Each vertex's camera, or -1; all in grid units. `widest` is the cosine of half a camera's view."""
    found, east, north = np.full(len(xyz), -1), np.cos(headings), np.sin(headings)
    for vertex in range(len(xyz)):
        x, y, z = xyz[vertex, 0], xyz[vertex, 1], xyz[vertex, 2]
        for camera in range(len(cameras)):
            dx, dy, dz = cameras[camera, 0] - x, cameras[camera, 1] - y, cameras[camera, 2] - z
            length, ahead = np.sqrt(dx * dx + dy * dy + dz * dz), -(dx * east[camera] + dy * north[camera])
            if length > reach or -dz > highest * length or ahead < widest * np.sqrt(dx * dx + dy * dy):
                continue
            step, steps = 2, int(length) + 1  # The first steps graze the vertex's own surface.
            while step < steps:
                t = step / steps
                if distance[round(x + t * dx), round(y + t * dy), round(z + t * dz)] < 0:
                    break
                step += 1
            if step >= steps:
                found[vertex] = camera
                break
    return found
