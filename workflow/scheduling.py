"""How much of the machine each job takes. `--cores 8` may be more than it has, and says nothing of GPUs."""

from dataclasses import dataclass

from superseg.pipeline.store import DEVICE_STAGES

from .config import Preset

# In rising priority: long jobs start first, and short ones fill the end of the run.
STAGES = (
    "layer_cost", "table", "score", "dbscan", "predict", "train", "encode", "pretrain", "costs", "trial", "prepare",
    "generate", "convert",
)  # fmt: skip
LOADER_THREADS = 4  # beside a GPU


@dataclass(frozen=True)
class Machine:
    cpus: int
    gpus: int
    preset: Preset

    def threads(self, stage: str) -> int:
        if stage not in DEVICE_STAGES:
            return 1
        if self.gpus:
            return max(1, min(LOADER_THREADS, self.cpus // self.gpus))
        # A timing takes every core, so that nothing else runs beside it.
        return self.cpus if stage == "layer_cost" else min(self.cpus, self.preset.cpu_threads or self.cpus)

    def resources(self, stage: str) -> dict[str, int]:
        return {"gpu": 1} if self.gpus and stage in DEVICE_STAGES else {"cpus": self.threads(stage)}
