"""Times our code and a peer in turn, so that both meet the same machine."""

import os
import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

import torch

ROUNDS, MAX_ROUNDS, MIN_SECONDS = 3, 15, 2
Task = Callable[[], object]


class Measurement(NamedTuple):
    name: str
    input: str
    seconds: float
    peer: str | None = None
    peer_seconds: float | None = None

    def __str__(self) -> str:
        peer = f", {self.peer_seconds / self.seconds:.1f}× {self.peer}" if self.peer_seconds else ""
        return f"{self.name} ({self.input}): {self.seconds:.3g} s{peer}"


def race(*sides: Task) -> list[float]:
    """Each side's median seconds, warm, at its own best number of threads."""
    counts = sorted({1, os.cpu_count() or 1})
    for side in sides:
        seconds(side, counts[-1])
    best = [min(counts, key=lambda threads, side=side: seconds(side, threads)) for side in sides]
    rounds: list[list[float]] = []
    while len(rounds) < ROUNDS or (len(rounds) < MAX_ROUNDS and sum(map(sum, rounds)) < MIN_SECONDS):
        rounds.append(list(map(seconds, sides, best)))
    return [median(side) for side in zip(*rounds)]


def seconds(task: Task, threads: int) -> float:
    torch.set_num_threads(threads)
    began = time.perf_counter()
    task()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - began
