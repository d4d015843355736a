"""Random choices of size, count and colour."""

from collections.abc import Sequence
from colorsys import hsv_to_rgb

import numpy as np

from ..items import Paint

PAINTS = {  # the lowest and the highest hue, saturation and value
    "wood": ((0.03, 0.25, 0.2), (0.12, 0.7, 0.8)),
    "white": ((0.04, 0, 0.55), (0.18, 0.25, 0.95)),
    "grey": ((0, 0, 0.25), (1, 0.12, 0.65)),
    "dark": ((0, 0, 0.05), (1, 0.4, 0.28)),
    "bright": ((0, 0.15, 0.2), (1, 0.75, 0.85)),
}


class Dice(np.random.Generator):
    def __call__(self, low: float, high: float) -> float:
        return float(self.uniform(low, high))

    def skewed(self, low: float, high: float) -> float:
        """Mostly near `low`."""
        return low + (high - low) * self.random() ** 3

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def up_to(self, most: int) -> range:
        """To repeat something from no times to `most`."""
        return range(self.integers(most + 1))

    def pick[T](self, choices: Sequence[T]) -> T:
        return choices[int(self.integers(len(choices)))]

    def paint(self, *kinds: str) -> Paint:
        """Usually of one of these kinds, and now and then of any."""
        kind = self.pick(kinds if kinds and self.chance(0.85) else list(PAINTS))
        red, green, blue = hsv_to_rgb(*self.uniform(*PAINTS[kind]))
        return 255 * red, 255 * green, 255 * blue
