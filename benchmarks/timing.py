"""Times our code and a peer in turn, so that both meet the same machine."""

import os
import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

import torch

ROUNDS, MAX_ROUNDS, MIN_SECONDS = 3, 15, 2
Task = Callable[[], object]


Times = dict[int, float]  # median seconds, by the number of threads


class Measurement(NamedTuple):
    name: str
    input: str
    times: Times
    peer: str | None = None
    peer_times: Times | None = None

    @property
    def seconds(self) -> float:
        return min(self.times.values())

    def summary(self) -> dict[str, object]:
        """Each side is at its best number of threads, but in `ratio_by_threads`."""
        found: dict[str, object] = {"name": self.name, "input": self.input, "seconds": self.seconds}
        if peer := self.peer_times:
            ratios = {str(threads): peer[threads] / self.times[threads] for threads in self.times if threads in peer}
            found |= {"peer": self.peer, "peer_seconds": min(peer.values()), "ratio_by_threads": ratios}
        return found

    def __str__(self) -> str:
        text = f"{self.name} ({self.input}): {self.seconds:.3g} s"
        if not (peer := self.peer_times):
            return text
        each = ", ".join(f"{peer[n] / self.times[n]:.1f}× on {n}" for n in self.times if n in peer)
        return f"{text}, {min(peer.values()) / self.seconds:.1f}× {self.peer}; by threads, {each}"


def race(*sides: Task) -> list[Times]:
    """Each side's times, warm, on one thread and on all."""
    counts = sorted({1, os.cpu_count() or 1})
    for side in sides:
        seconds(side, counts[-1])
    times: list[Times] = [{} for _ in sides]
    for threads in counts:
        rounds: list[list[float]] = []
        while len(rounds) < ROUNDS or (len(rounds) < MAX_ROUNDS and sum(map(sum, rounds)) < MIN_SECONDS):
            rounds.append([seconds(side, threads) for side in sides])
        for own, taken in zip(times, zip(*rounds)):
            own[threads] = median(taken)
    return times


def seconds(task: Task, threads: int) -> float:
    torch.set_num_threads(threads)
    began = time.perf_counter()
    task()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - began
