"""Pictures of a scene, seen from above at a slant."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import KDTree

WIDTH, HEIGHT = 520, 400
TURN, TILT = 0.5, 0.5  # radians about the vertical, and away from it
CEILING = 2.0  # metres above the lowest point; what is higher would hide the room


class Camera:
    def __init__(self, xyz: np.ndarray) -> None:
        x, y, z = (xyz - xyz.mean(0)).T
        right, ahead = x * np.cos(TURN) + y * np.sin(TURN), y * np.cos(TURN) - x * np.sin(TURN)
        screen = np.stack([right, -ahead * np.cos(TILT) - z * np.sin(TILT)], 1)
        # The near walls are cut lower, as in a doll's house.
        shown = np.flatnonzero(z <= z.min() + np.interp(ahead, (ahead.min() / 3, 0), (0.45 * CEILING, CEILING)))
        low, extent = screen[shown].min(0), np.ptp(screen[shown], axis=0).clip(1e-3)
        scale = 0.94 * (np.array([WIDTH, HEIGHT]) / extent).min()
        self.pixels = ((screen - low - extent / 2) * scale + (WIDTH / 2, HEIGHT / 2)).astype(int)

        spacing = np.median(KDTree(xyz).query(xyz[:: len(xyz) // 500 + 1], 2)[0][:, 1])
        reach = int(np.clip(np.ceil(0.65 * spacing * scale), 1, 5))
        far_to_near = shown[np.argsort((z * np.cos(TILT) - ahead * np.sin(TILT))[shown])]
        front, (columns, rows) = np.full((HEIGHT, WIDTH), -1), self.pixels[far_to_near].T
        for dy, dx in np.ndindex(2 * reach + 1, 2 * reach + 1):
            np.maximum.at(front, (rows + dy - reach, columns + dx - reach), np.arange(len(shown)))
        self.point, self.empty = far_to_near[front], front < 0
        self.light = 0.72 + 0.28 * ((z - z.min()) / CEILING).clip(0, 1)[self.point, None] ** 0.5

    def draw(self, path: Path, rgb: np.ndarray, marked: np.ndarray | None = None) -> None:
        """Points of [N, 3] colours from 0 to 255, with a red dot on each of the `marked` points."""
        image = Image.fromarray(np.where(self.empty[..., None], 255, rgb[self.point] * self.light).astype(np.uint8))
        for x, y in [] if marked is None else self.pixels[marked]:
            ImageDraw.Draw(image).ellipse((x - 5, y - 5, x + 5, y + 5), "#d11", "white", 1)
        image.save(path, quality=82)
