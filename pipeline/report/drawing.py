"""Pictures of a scene, seen from above at a slant."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from PIL import Image, ImageDraw

from ..geometry.shading import dot_radius, lighting
from ..geometry.storeys import Surfaces
from ..geometry.tiling import along_the_walls

ASPECT = 0.92  # a picture's height over its width
TURN, TILT = 0.45, 0.6  # radians from the walls about the vertical, and away from the vertical
NEAR_CUT, FAR_CUT = 1.05, 2.1  # metres above the floor. As in a doll's house, what would hide the room is left out.
MOST_LABELS = 24
LETTER, LINE = 0.02, 0.054  # the room that a label takes, as shares of a picture's width and height


class Label(NamedTuple):
    x: float  # as a share of the picture's width
    y: float  # as a share of its height, from the top
    text: str


class Picture(NamedTuple):
    title: str
    image: Image.Image
    labels: Sequence[Label] = ()


class Camera:
    def __init__(self, xyz: np.ndarray, width: int = 600, turn: float = 0) -> None:
        """`width` is in pixels, and `turn` in radians from the usual view."""
        xyz = (xyz - xyz.mean(0, np.float64)).astype(np.float32)
        cos, sin = np.cos(TURN + turn), np.sin(TURN + turn)
        right, ahead = (xyz[:, :2] @ along_the_walls(Surfaces.of(xyz)) @ [[cos, -sin], [sin, cos]]).T
        up = xyz[:, 2] - np.quantile(xyz[:, 2], 0.01)
        shown = np.flatnonzero(up <= np.interp(ahead, (0, ahead.max() / 3), (NEAR_CUT, FAR_CUT)))
        screen = np.column_stack([right, -ahead * np.cos(TILT) - up * np.sin(TILT)])
        size, low, extent = (
            np.array([width, round(ASPECT * width)]),
            screen[shown].min(0),
            np.ptp(screen[shown], axis=0),
        )
        radius = dot_radius(xyz)
        scale = 0.98 * (size / (extent + 2 * radius)).min()
        self.pixels = (screen - low - extent / 2) * scale + size / 2
        depth = (ahead * np.sin(TILT) - up * np.cos(TILT)) * scale
        # [H, W] the point that each pixel shows, or -1
        self.point = _nearest(self.pixels, depth, shown, max(radius * scale, 0.75), *size)
        self.light = lighting(np.column_stack([right, ahead, up]), radius)

    def image(self, rgb: np.ndarray, marked: np.ndarray | None = None) -> Image.Image:
        """Points of [N, 3] colours from 0 to 255, with a red dot on each of the `marked` points."""
        lit = np.vstack([rgb * self.light[:, None], [255, 255, 255]]).astype(np.uint8)
        image = Image.fromarray(lit[self.point])
        for x, y in [] if marked is None else self.pixels[marked]:
            ImageDraw.Draw(image).ellipse((x - 6, y - 6, x + 6, y + 6), "#d11", "white", 1)
        return image

    def labels(self, thing: np.ndarray, words: list[str]) -> list[Label]:
        """For the things that [N] points belong to, or -1. The largest come first, and one with no room is left out."""
        seen, found = np.append(thing, -1)[self.point], list[Label]()
        numbers, areas = np.unique(seen[seen >= 0], return_counts=True)
        for number in numbers[np.argsort(-areas)][:MOST_LABELS]:
            y, x = np.median(np.nonzero(seen == number), 1) / seen.shape
            half = min(LETTER * len(words[number]) / 2, 0.5)
            x = np.clip(x, half, 1 - half)
            beside = [other.y for other in found if abs(other.x - x) < half + LETTER * len(other.text) / 2]
            free = (own for own in (y, y - LINE, y + LINE) if all(abs(own - other) >= LINE for other in beside))
            if (y := next(free, None)) is not None:
                found.append(Label(float(x), float(y), words[number]))
        return found


@njit(cache=True, nogil=True)
def _nearest(
    pixels: np.ndarray, depth: np.ndarray, shown: np.ndarray, radius: float, width: int, height: int
) -> np.ndarray:
    """Each point is a cone that faces the camera, so neighbours on one surface meet halfway."""
    point, least = np.full((height, width), -1), np.full((height, width), np.inf)
    for own in shown:
        x, y = pixels[own]
        for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, height)):
            for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, width)):
                away = np.hypot(column + 0.5 - x, row + 0.5 - y)
                if away <= radius and depth[own] + 2 * away < least[row, column]:
                    point[row, column], least[row, column] = own, depth[own] + 2 * away
    return point
