"""The graph of jobs behind a recipe. Equal jobs get equal ids, which is all the sharing there is."""

import platform
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from superseg.pipeline.errors import InputError, reading
from superseg.pipeline.hardware import visible_gpus
from superseg.pipeline.settings import QueryFormerRecipe, Recipe
from superseg.pipeline.store import Job

from .config import Config, DatasetName, Preset
from .data import Dataset, NotConfigured, check_unseen_by_released_weights, find_dataset
from .hashes import content_hashes
from .sources import stage_digest

SHARD_SIZE = 100


@dataclass(frozen=True)
class Result:
    train: str
    predict: str
    score: str


class Graph:
    def __init__(self, config: Config, preset: Preset, store: Path) -> None:
        self.config, self.preset, self.store = config, preset, store
        self.jobs: dict[str, Job] = {}
        self.trials: dict[str, set[str]] = {}  # the trainings that each trial stands for
        self.machine = f"{platform.node()} {visible_gpus()[:1]}"
        self._datasets: dict[str, Dataset] = {}
        self._shards: dict[object, list[str]] = {}

    def add(self, stage: str, label: str, settings: dict[str, Any], raw_path: Path | None = None, **inputs: Any) -> str:
        paths = {"raw": str(raw_path)} if raw_path else {}
        job = Job(stage, to_jsonable_python(settings), inputs, stage_digest(stage), label, paths)
        return self.jobs.setdefault(job.id, job).id

    def dataset(self, name: DatasetName) -> Dataset:
        if name not in self._datasets:
            self._datasets[name] = find_dataset(name, self.config, self.preset, self.store)
        return self._datasets[name]

    def scenes(self, dataset: Dataset, split: str, recipe: Recipe) -> list[str]:
        key = dataset.name, split, recipe.superpoints
        if key not in self._shards:
            names = dataset.splits[split]
            shards = [names[start : start + SHARD_SIZE] for start in range(0, len(names), SHARD_SIZE)]
            self._shards[key] = [self._prepare(dataset, shard, recipe) for shard in shards]
        return self._shards[key]

    def _prepare(self, dataset: Dataset, names: list[str], recipe: Recipe) -> str:
        label, shard, raw = f"{names[0]} to {names[-1]}", {"dataset": dataset.name, "names": names}, []
        if rooms := dataset.generated:
            raw = [self.add("generate", label, shard | {"seed": rooms.seed, "spacing": rooms.spacing})]
        settings = shard | {"superpoints": _superpoints(recipe, dataset), "raw": dataset.fingerprint(names)}
        return self.add("prepare", label, settings, dataset.folder, raw=raw)

    def results(self, recipe: Recipe, dataset: Dataset, label: str) -> list[Result]:
        """One for each seed."""
        seeds = self.config.seeds
        return [self._result(recipe, dataset, seed, f"{label}, seed {seed}" if seeds[1:] else label) for seed in seeds]

    def _result(self, recipe: Recipe, dataset: Dataset, seed: int, label: str) -> Result:
        """Only the jobs after the training see the validation scenes."""
        return self._scored(self._train(recipe, dataset, seed, label), recipe, dataset, label)

    def released(self, recipe: Recipe, dataset: Dataset) -> Result:
        """The released SPFormer's weights, scored as a training's would be."""
        checkpoints = self.config.checkpoints
        if not checkpoints.spformer:
            raise NotConfigured("Set checkpoints.spformer to the released SPFormer checkpoint.")
        model = self._convert(checkpoints.spformer, dataset, {"heads": checkpoints.spformer_heads})
        return self._scored(model, recipe, dataset, "released")

    def _convert(self, path: Path, dataset: Dataset, settings: dict[str, Any]) -> str:
        path = path.expanduser()
        check_unseen_by_released_weights(dataset, self.config.data, path)
        with reading(path):
            raw = content_hashes([path], self.store / "checkpoint-hashes.json")[path]
        return self.add("convert", path.name, settings | {"raw": raw}, path)

    def _scored(self, train: str, recipe: Recipe, dataset: Dataset, label: str) -> Result:
        scored = self.scenes(dataset, "val", recipe)
        final = predict = self.add("predict", label, _sections(recipe, "inference"), model=[train], scenes=scored)
        if recipe.dbscan.enabled:
            settings = _sections(recipe, "input", "inference") | {"class_ids": list(dataset.classes)}
            final = self.add(
                "dbscan", label, settings | {"eps": recipe.dbscan.eps}, predictions=[predict], scenes=scored
            )
        score = self.add("score", label, {"classes": dataset.classes}, predictions=[final], scenes=scored)
        return Result(train, predict, score)

    def _train(self, recipe: Recipe, dataset: Dataset, seed: int, label: str) -> str:
        scenes, name = self.scenes(dataset, "train", recipe), f"{recipe.backbone.kind} on {dataset.title}"
        shared = {"class_ids": list(dataset.classes), **_sections(recipe, "input", "augmentation", "backbone")}
        backbone, views = [], []
        if recipe.training.start == "sstnet":
            if not self.config.checkpoints.sstnet or isinstance(recipe, QueryFormerRecipe):
                raise InputError("training.start: sstnet is for SPFormer, and needs checkpoints.sstnet")
            backbone = [self._convert(self.config.checkpoints.sstnet, dataset, _sections(recipe, "backbone"))]
        elif recipe.training.start == "pretrained":
            backbone = [self.add("pretrain", name, shared | _sections(recipe, "pretraining"), scenes=scenes)]
            self._trial(backbone[0], recipe, dataset)
        # Features for every voxel are too large to keep, so such rows recompute them.
        small = self.preset.cache_levels if isinstance(recipe, QueryFormerRecipe) else recipe.decoder.superpoint_pooling
        if recipe.training.frozen_views and small:
            settings = shared | {"views": recipe.training.frozen_views}
            views = [self.add("encode", name, settings, scenes=scenes, backbone=backbone)]
        settings = shared | _sections(recipe, "decoder", "loss", "training") | {"seed": seed}
        settings |= {
            "superpoints": _superpoints(recipe, dataset),
            "data": "generated rooms" if dataset.generated else dataset.title,
        }
        train = self.add("train", label, settings, scenes=scenes, backbone=backbone, views=views)
        self._trial(train, recipe, dataset)
        return train

    def _trial(self, training: str, recipe: Recipe, dataset: Dataset) -> None:
        if any(training in trainings for trainings in self.trials.values()):
            return
        job = self.jobs[training]
        settings = {
            "stage": job.stage,
            "settings": job.settings | ({"seed": 0} if "seed" in job.settings else {}),
            "inference": recipe.inference,
            "cached": bool(job.inputs.get("views")),
            "machine": self.machine,
        }
        scored = self.scenes(dataset, "val", recipe)
        trial = self.add("trial", job.label, settings, scenes=job.inputs["scenes"], scored=scored)
        self.trials.setdefault(trial, set()).add(training)

    def layer_cost(self, recipe: Recipe, keys: int, label: str) -> str:
        """Of the layer that reads the finest level."""
        assert isinstance(recipe, QueryFormerRecipe)
        settings = {"decoder": recipe.decoder, "inputs": recipe.backbone.up_widths[-2], "keys": keys}
        return self.add("layer_cost", label, settings | {"machine": self.machine})


def _sections(recipe: Recipe, *names: str) -> dict[str, Any]:
    return {name: getattr(recipe, name) for name in names}


def _superpoints(recipe: Recipe, dataset: Dataset) -> object:
    return recipe.superpoints.mesh if dataset.name == "scannet" else recipe.superpoints.cloud
