"""The prepared scenes of a split, and the order in which training visits them."""

from pathlib import Path

import numpy as np
import orjson

from ..settings import InputSettings
from .scene import Scene, read_scene

MAX_POINTS_IN_MEMORY = 30_000_000  # about 0.8 GB
MIN_DEVIATION = 0.01  # of colours, for scans that are all grey


class Split:
    def __init__(self, shards: list[Path]) -> None:
        index = [(shard, orjson.loads((shard / "scenes.json").read_bytes())) for shard in shards]
        self.paths = [shard / f"{name}.parquet" for shard, points in index for name in points]
        self.names = [name for _, points in index for name in points]
        self.points = np.array([count for _, points in index for count in points.values()])
        self.shards = shards
        self._kept: dict[int, Scene] = {}

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: int) -> Scene:
        scene = self._kept.get(index) or read_scene(self.paths[index])
        if self.points.sum() <= MAX_POINTS_IN_MEMORY:
            self._kept[index] = scene
        return scene


def with_colours_of(split: Split, settings: InputSettings) -> InputSettings:
    """Fills in the colours' mean and deviation if they are to come from the data. Each scan counts equally."""
    if not settings.colours_from_data:
        return settings
    moments = [scene for shard in split.shards for scene in orjson.loads((shard / "colours.json").read_bytes())]
    mean, mean_square = np.mean(moments, 0)
    deviation = np.sqrt((mean_square - mean**2).clip(MIN_DEVIATION**2))
    found = {"colour_mean": tuple(mean.tolist()), "colour_deviation": tuple(deviation.tolist())}
    return settings.model_copy(update=found | {"colours_from_data": False})


class Order:
    """Shuffled batches as a function of the step, so that a resumed run sees what it would have seen."""

    def __init__(self, scenes: int, batch_size: int, seed: int, drop_last: bool = True) -> None:
        self.scenes, self.batch_size, self.seed = scenes, min(batch_size, scenes), seed
        self.steps_per_epoch = scenes // self.batch_size if drop_last else -(-scenes // self.batch_size)

    def __call__(self, step: int) -> tuple[int, list[int]]:
        """The epoch, and the scenes of the batch."""
        epoch, batch = divmod(step, self.steps_per_epoch)
        shuffled = np.random.default_rng([self.seed, epoch]).permutation(self.scenes)
        return epoch, shuffled[batch * self.batch_size :][: self.batch_size].tolist()
