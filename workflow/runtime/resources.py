"""When each job starts, and how much of the machine it takes. `--cores 8` may be more than it has."""

import os
import platform
from dataclasses import dataclass
from functools import cache

from superseg.pipeline.io.files import value_hash
from superseg.pipeline.jobs.hardware import visible_gpus
from superseg.pipeline.jobs.store import Job
from superseg.pipeline.stages import STAGES

from ..config import Preset
from ..planner.graph import Graph

LOADER_THREADS = 4  # beside a GPU
LAST_RANK = 200


@cache
def machine_id() -> str:
    """Set once, so that a cluster's nodes plan the same jobs as the machine that submitted them."""
    return os.environ.setdefault("SUPERSEG_MACHINE", value_hash([platform.node(), visible_gpus()[:1]]))


def priorities(graph: Graph, score_ranks: dict[str, int]) -> dict[str, float]:
    """A job is wanted as soon as the first score that needs it."""
    ranks = dict(score_ranks)
    for name in reversed(graph.jobs):  # Inputs were added first.
        for source in graph.inputs(name):
            ranks[source] = min(ranks.get(source, LAST_RANK), ranks.get(name, LAST_RANK))
    found = {}
    for name, job in graph.jobs.items():
        rank = 0 if job.stage in ("check", "trial", "table", "costs") else ranks.get(name, LAST_RANK)
        # Long trainings start first, and short ones fill the end of the run.
        long = job.stage == "train" and not _reads_only_cached_tokens(job, graph)
        found[name] = (LAST_RANK - rank) * len(STAGES) + STAGES[job.stage].priority + (0.5 if long else 0)
    return found


def _reads_only_cached_tokens(training: Job, graph: Graph) -> bool:
    views = [graph.jobs[name] for name in training.inputs["views"] if name in graph.jobs]
    return any(not job.settings["levels"] for job in views)


@dataclass(frozen=True)
class Machine:
    cpus: int
    gpus: int
    preset: Preset

    @property
    def limits(self) -> dict[str, int]:
        return {"cpus": self.cpus, "gpu": self.gpus, "downloads": 1}

    def threads(self, stage: str, alone: bool = False) -> int:
        """A job that runs `alone` takes every core, whatever the preset."""
        if not STAGES[stage].device:
            return 1
        if self.gpus:
            return max(1, min(LOADER_THREADS, self.cpus // self.gpus))
        return self.cpus if alone or STAGES[stage].timed else min(self.cpus, self.preset.cpu_threads or self.cpus)

    def resources(self, stage: str, alone: bool = False) -> dict[str, int]:
        if STAGES[stage].timed:  # It takes everything, so that nothing runs beside it.
            return {name: limit for name, limit in self.limits.items() if limit}
        return {"gpu": 1} if self.gpus and STAGES[stage].device else {"cpus": self.threads(stage, alone)}
