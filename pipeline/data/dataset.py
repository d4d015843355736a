"""Draws samples from a split."""

from ..errors import InputError
from .split import Split
from .transform import Sample, Sampler


def draw(split: Split, sampler: Sampler, scene: int, seed: int = 0, view: int = 0) -> Sample:
    """The same arguments give the same augmentation, in any process or thread."""
    loaded = split[scene]
    try:
        return sampler(loaded, (seed, view, scene))
    except InputError as error:
        raise InputError(f"{split.names[scene]}: {error}") from error
