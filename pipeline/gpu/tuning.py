"""Keeps the tile sizes that searches have found, so that each shape is searched once for a kind of card."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import orjson
import torch
from filelock import FileLock

from superseg.model.sparse import tiles

from ..io.files import write_json
from .cache import cache_file


def load_tiles(device: torch.device) -> None:
    with suppress(OSError, ValueError):  # Without the file, the usual tiles serve.
        tiles.best.update(orjson.loads(cache_file("tiles", device).read_bytes()))


@contextmanager
def searching_tiles(device: torch.device) -> Iterator[None]:
    """Searches the shapes that the block meets and that have not been searched. Other cards wait for the result."""
    path = cache_file("tiles", device)
    with FileLock(path.with_suffix(".lock")):
        load_tiles(device)
        try:
            with tiles.searching():
                yield
        finally:
            write_json(path, tiles.best)
