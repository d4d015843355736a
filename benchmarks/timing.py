"""Times our code and a peer in turn, so that both meet the same machine."""

import os
import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

import torch

REPEATS = 5


class Measurement(NamedTuple):
    name: str
    input: str
    seconds: float
    peer: str
    peer_seconds: float


def race(ours: Callable[[], object], peer: Callable[[], object], repeats: int = REPEATS) -> tuple[float, float]:
    """Each side's median seconds, warm, at its own best number of threads."""
    medians = []
    for threads in sorted({1, os.cpu_count() or 1}):
        torch.set_num_threads(threads)
        rounds = [(_seconds(ours), _seconds(peer)) for _ in range(repeats + 1)]
        medians.append([median(side) for side in zip(*rounds[1:])])
    best, peer_best = map(min, zip(*medians))
    return best, peer_best


def warm_seconds(work: Callable[[], object]) -> float:
    work()
    return median(_seconds(work) for _ in range(REPEATS))


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
