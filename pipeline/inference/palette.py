"""Colours that tell instances apart."""

import numpy as np

GREY = 205


def instance_colours(numbers: np.ndarray) -> np.ndarray:
    """[N, 3] uint8 for [N] numbers from 0; grey for negative ones. Steps of the golden angle keep hues apart."""
    each = np.arange(numbers.max() + 1)[:, None]
    waves = np.cos(each * np.pi * (3 - 5**0.5) + np.array([0, 2, 4]) * np.pi / 3)
    return np.vstack([(150 + 100 * waves) * (1 - each % 3 / 7), [GREY] * 3]).astype(np.uint8)[numbers.clip(-1)]
