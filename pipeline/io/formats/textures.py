"""Colours from a mesh's images."""

import logging
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from .scan_file import parsing

Image.MAX_IMAGE_PIXELS = 16_384**2  # Pillow refuses twice this.


def read_image(source: Path | BinaryIO) -> np.ndarray:
    """[height, width, 3] bytes."""
    try:
        with parsing("image"), Image.open(source, formats=("PNG", "JPEG", "WEBP", "BMP", "TIFF", "TGA")) as image:
            return np.asarray(image.convert("RGB"))
    except (OSError, ValueError) as error:
        raise ValueError(f"its texture {getattr(source, 'name', 'image')} cannot be read") from error


def find_beside(scan: Path, name: str) -> Path | None:
    """A file that a scan names. Windows writes other slashes, and ignores letter case."""
    given = scan.parent / name.strip('"').replace("\\", "/")
    near = (path for folder in (given.parent, scan.parent) for path in folder.glob("*"))
    found = given if given.is_file() else next((p for p in near if p.name.lower() == given.name.lower()), None)
    if not found:
        logging.warning(f"{scan}: {name} is missing, so the points that it colours are grey")
    return found


def sample(image: np.ndarray, uv: np.ndarray) -> np.ndarray:
    """The nearest pixels for [N, 2] coordinates from the top left corner. Outside 0 to 1, the image repeats."""
    uv = np.nan_to_num(uv, posinf=0, neginf=0)
    size = np.array(image.shape[1::-1])
    column, row = np.minimum(np.where((uv < 0) | (uv > 1), uv % 1, uv) * size, size - 1).astype(int).T
    return image[row, column]


def from_the_top(uv: np.ndarray) -> np.ndarray:
    """PLY and OBJ count v from the bottom."""
    return uv * [1, -1] + [0, 1]
