"""The graph of jobs behind a recipe. Equal jobs get equal ids, which is all the sharing there is."""

import platform
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_jsonable_python

from superseg.pipeline.datasets.scannet_layout import CLASSES
from superseg.pipeline.hardware import visible_gpus
from superseg.pipeline.settings import Recipe, RoomSettings
from superseg.pipeline.store import Job

from .data import Dataset
from .sources import stage_digest

SHARD_SIZE = 100


@dataclass(frozen=True)
class Result:
    train: str
    predict: str
    score: str


@dataclass
class Graph:
    dataset: Dataset
    rooms: RoomSettings
    jobs: dict[str, Job] = field(default_factory=dict)
    trials: dict[str, set[str]] = field(default_factory=dict)  # the trainings that each trial stands for
    machine: str = field(default_factory=lambda: f"{platform.node()} {visible_gpus()[:1]}")
    _shards: dict[object, list[str]] = field(default_factory=dict)

    def add(self, stage: str, label: str, settings: dict[str, Any], **inputs: list[str]) -> str:
        paths = {"raw": str(self.dataset.folder)} if stage == "prepare" and self.dataset.folder else {}
        job = Job(stage, to_jsonable_python(settings), inputs, stage_digest(stage), label, paths)
        return self.jobs.setdefault(job.id, job).id

    def scenes(self, split: str, recipe: Recipe) -> list[str]:
        if (split, recipe.superpoints) not in self._shards:
            names = self.dataset.splits[split]
            shards = [names[start : start + SHARD_SIZE] for start in range(0, len(names), SHARD_SIZE)]
            self._shards[split, recipe.superpoints] = [self._prepare(shard, recipe) for shard in shards]
        return self._shards[split, recipe.superpoints]

    def _prepare(self, names: list[str], recipe: Recipe) -> str:
        label, rooms = f"{names[0]} to {names[-1]}", {"seed": self.rooms.seed, "spacing": self.rooms.spacing}
        raw = [] if self.dataset.folder else [self.add("generate", label, {"names": names, **rooms})]
        settings = {"names": names, "superpoints": recipe.superpoints, "raw": self.dataset.fingerprint(names)}
        return self.add("prepare", label, settings, raw=raw)

    def result(self, recipe: Recipe, seed: int, label: str) -> Result:
        """Training, prediction and scoring. Only the last two see the validation scenes."""
        scenes, scored = self.scenes("train", recipe), self.scenes("val", recipe)
        shared = {"class_ids": list(CLASSES), **_sections(recipe, "input", "augmentation", "backbone")}
        backbone, views = [], []
        if recipe.training.start == "pretrained":
            backbone = [self.add("pretrain", "U-Net", shared | _sections(recipe, "pretraining"), scenes=scenes)]
            self._trial(backbone[0], recipe)
        # Features for every voxel are too large to keep, so a row without pooling recomputes them.
        if recipe.training.frozen_views and recipe.decoder.superpoint_pooling:
            settings = shared | {"views": recipe.training.frozen_views}
            views = [self.add("encode", "U-Net", settings, scenes=scenes, backbone=backbone)]
        settings = shared | _sections(recipe, "superpoints", "decoder", "loss", "training")
        settings |= {"seed": seed, "data": "ScanNet v2" if self.dataset.folder else self.dataset.description}
        train = self.add("train", label, settings, scenes=scenes, backbone=backbone, views=views)
        self._trial(train, recipe)
        predict = self.add("predict", label, _sections(recipe, "inference"), model=[train], scenes=scored)
        score = self.add("score", label, {"classes": CLASSES}, predictions=[predict], scenes=scored)
        return Result(train, predict, score)

    def _trial(self, training: str, recipe: Recipe) -> None:
        job = self.jobs[training]
        settings = {
            "stage": job.stage,
            "settings": job.settings | ({"seed": 0} if "seed" in job.settings else {}),
            "inference": recipe.inference,
            "machine": self.machine,
        }
        trial = self.add("trial", job.label, settings, scenes=job.inputs["scenes"], scored=self.scenes("val", recipe))
        self.trials.setdefault(trial, set()).add(training)


def _sections(recipe: Recipe, *names: str) -> dict[str, Any]:
    return {name: getattr(recipe, name) for name in names}
