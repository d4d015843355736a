"""Chooses the tile sizes of spconv-triton's kernels.

Left to itself, the library compiles and times up to 38 candidates for each shape of layer, which takes most of an hour.
Here each shape gets one tile size by rule, unless a search has found a better one.
"""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from itertools import compress
from math import inf
from typing import Any

import torch

Tile = dict[str, int]  # block sizes, warps and stages

# These vary from scan to scan. Triton would compile a kernel again whenever one is a multiple of 16.
ROW_COUNTS = ("M", "N", "KV_N", "n_out", "s_pk", "splits", "steps")
CHANNELS = {"BLOCK_N": "N_dim", "BLOCK_R": "R_dim", "BLOCK_K": "K_dim", "BLOCK_C": "C_dim"}  # what each block divides
COMPILING_SECONDS = 0.15  # A launch that takes longer than this has compiled its kernel.
REPORT_SECONDS = 10

best: dict[str, Tile] = {}  # by shape, from searches
_searching = False


def install() -> None:
    """Puts a `Kernel` in the place of each of the library's autotuners."""
    for name in ("gemm", "pair_kernels"):
        module = import_module(f"spconv_triton.pytorch._impl.{name}")
        for attribute, value in list(vars(module).items()):
            if isinstance(value, import_module("triton.runtime").Autotuner):
                setattr(module, attribute, Kernel(value))


@contextmanager
def searching() -> Iterator[None]:
    """Within this, each shape that is not yet in `best` is searched, on the first tensors that it meets."""
    global _searching
    _searching = True
    try:
        yield
    finally:
        _searching = False


class Kernel:
    def __init__(self, tuner: Any) -> None:
        self.name, self.argument_names, self.shape_names = tuner.base_fn.__name__, tuner.arg_names, tuner.keys
        self.function = import_module("triton").jit(tuner.base_fn, do_not_specialize=ROW_COUNTS)
        self.candidates = [c.kwargs | {"num_warps": c.num_warps, "num_stages": c.num_stages} for c in tuner.configs]

    def __getitem__(self, grid: Any) -> Callable[..., None]:
        return partial(self.launch, grid)

    def launch(self, grid: Any, *arguments: Any, **options: Any) -> None:
        named = dict(zip(self.argument_names, arguments)) | options
        run = partial(self.function.run, *arguments, grid=grid, **options)
        shape = f"{self.name} {arguments[0].dtype} {[named[name] for name in self.shape_names]}"
        if _searching and shape not in best and "kv" in named:  # Only the products take time.
            candidates = [usual_tile(named), *(tile for tile in self.candidates if _fits(tile, named))]
            logging.warning(f"Searching {len(candidates)} tile sizes for shape {len(best) + 1}: {shape}")
            best[shape] = _fastest(run, candidates)
        began = time.monotonic()
        run(warmup=False, **(best.get(shape) or usual_tile(named)))
        if time.monotonic() - began > COMPILING_SECONDS:
            _progress.add()


class Progress:
    """Says why nothing else is happening."""

    compiled, reported = 0, -inf

    def add(self) -> None:
        self.compiled += 1
        if time.monotonic() - self.reported > REPORT_SECONDS:
            logging.warning(
                f"Compiling GPU kernels: {self.compiled} so far. They are kept, so later runs start quickly."
            )
            self.reported = time.monotonic()


_progress = Progress()


def usual_tile(named: dict[str, Any]) -> Tile:
    def block(channels: str, most: int) -> int:
        return min(_cover(named[channels]), most)

    if "N_dim" in named:
        sizes = {"BLOCK_M": 64, "BLOCK_N": block("N_dim", 64), "BLOCK_R": block("R_dim", 32), "GROUP_SIZE_M": 8}
    elif "K_dim" in named:
        sizes = {"BLOCK_P": 64, "BLOCK_K": block("K_dim", 64), "BLOCK_C": block("C_dim", 64)}
    else:
        sizes = {"BLOCK": 256}
    return sizes | {"num_warps": 4, "num_stages": 2}


def _cover(channels: int) -> int:
    """The smallest block that holds them."""
    return max(16, 1 << (channels - 1).bit_length())


def _fits(tile: Tile, named: dict[str, Any]) -> bool:
    return all(tile[block] <= _cover(named[channels]) for block, channels in CHANNELS.items() if block in tile)


def _fastest(run: Callable[..., object], tiles: list[Tile]) -> Tile:
    triton = import_module("triton")

    def compiles(tile: Tile) -> bool:
        with suppress(triton.TritonError):
            run(warmup=True, **tile)
            return True
        return False

    def milliseconds(tile: Tile) -> float:
        with suppress(triton.OutOfResources):  # The tile is too large for this card.
            return triton.testing.do_bench(partial(run, warmup=False, **tile), warmup=1, rep=5, return_mode="median")
        return inf

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        compiled = list(compress(tiles, pool.map(compiles, tiles)))
    return min(compiled, key=milliseconds)
