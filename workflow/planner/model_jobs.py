"""The jobs behind a recipe: training, prediction, scoring, and their trials and timings."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from superseg.model.settings import InferenceSettings
from superseg.pipeline.checkpoints import spformer
from superseg.pipeline.checkpoints.importing import training_rooms
from superseg.pipeline.errors import InputError, reading
from superseg.pipeline.inference.model_folder import superpoints_of
from superseg.pipeline.jobs.code_digest import is_known
from superseg.pipeline.settings import DbscanSettings
from superseg.pipeline.training.recipe import Recipe

from ..config import Config, Preset
from ..inputs.datasets import Selection, check_unseen, find_dataset
from ..inputs.hashes import content_hashes
from ..inputs.locations import NotConfigured
from ..inputs.models import OutsideModel, find_model, predictions_hash
from ..runtime.resources import machine_id
from .data_jobs import DataJobs, method_of, shards
from .graph import Graph


@dataclass(frozen=True)
class Result:
    train: str
    predict: str  # the job that ran the network
    instances: str  # the job with the final instances, which DBSCAN's may be
    score: str

    def files(self, name: str) -> dict[str, str]:
        """Of the model's folder, by their published paths."""
        jobs = {"model.safetensors": self.train, "inference.json": self.instances, "scores.json": self.score}
        return {f"models/{name}/{file}": f"{job}/{file}" for file, job in jobs.items()}


class ModelJobs:
    def __init__(self, config: Config, preset: Preset, graph: Graph) -> None:
        self.config, self.preset, self.graph = config, preset, graph
        self.data_jobs = DataJobs(graph)
        self.trials: dict[str, str] = {}  # by training
        self.checks: dict[str, list[str]] = defaultdict(list)  # by job: those that must pass before it
        self.watches: dict[str, dict[str, Any]] = {}  # by training: how it is validated as it goes
        self.find_model = cache(partial(find_model, store=graph.store))
        self.ranks: dict[str, int] = {}  # by score: lower ones are wanted sooner
        self.datasets: dict[str, Selection] = {}
        self.missing: dict[str, NotConfigured] = {}

    def dataset(self, kind: str) -> Selection:
        if kind in self.missing:  # Asking a server again for each table would be slow.
            raise self.missing[kind]
        if kind not in self.datasets:
            try:
                self.datasets[kind] = find_dataset(kind, self.config.data, self.preset, self.graph.store)
            except NotConfigured as error:
                self.missing[kind] = error
                raise
        return self.datasets[kind]

    def results(self, recipe: Recipe, dataset: Selection, label: str, reference: bool) -> dict[int, Result]:
        """By seed. Only the jobs after the training see the scored scenes."""
        results, seeds = {}, self.config.seeds
        for turn, seed in enumerate(seeds):
            name = f"{label}, seed {seed}" if seeds[1:] else label
            result = results[seed] = self.scored(self._train(recipe, dataset, seed, name), recipe, dataset, name)
            rank = 2 * turn + (not reference)
            self.ranks[result.score] = min(rank, self.ranks.get(result.score, rank))
        return results

    def imported(self, model: OutsideModel, dataset: Selection) -> tuple[str, Recipe]:
        """Its job, and a recipe with its own test settings, which no preset or override changes."""
        check_unseen(dataset, self.config.data, model.label, set(model.details.get("trained_rooms", [])))
        if not is_known(model.kinds):
            raise InputError(
                f"{model.label}: name the plug-in with its {' and '.join(model.kinds.values())} in `plugins`"
            )
        eps = model.inference.eps
        recipe = Recipe().model_copy(
            update={
                "superpoints": superpoints_of(model.details),
                "inference": InferenceSettings(**model.inference.model_dump(exclude={"eps"})),
                "dbscan": DbscanSettings(enabled=True, eps=eps) if eps else DbscanSettings(),
            }
        )
        inputs = {}
        if model.release and model.release.area and dataset.kind == "s3dis":
            inputs["scenes"] = self.data_jobs.scenes(
                dataset, dataset.fold(model.release.area).train, recipe.superpoints
            )
        return self.graph.add("import_model", model.label, model.source, model.path, model.kinds, **inputs), recipe

    def outside_model(self, model: OutsideModel, dataset: Selection, label: str) -> Result:
        """A finished model, scored as a training would be."""
        model.check_knows(dataset.classes)
        job, recipe = self.imported(model, dataset)
        result = self.scored(job, recipe, dataset, label)
        self._check_unseen(result.predict, job, recipe, dataset)
        return result

    def outside_predictions(self, path: Path, recipe: Recipe, dataset: Selection, label: str) -> Result:
        scenes = self._scored_scenes(dataset, recipe)
        settings = {"raw": predictions_hash(path, self.graph.store), "class_ids": list(dataset.classes)}
        job = self.graph.add("import_predictions", label, settings, path, scenes=scenes)
        scoring = dict(dataset.scoring(recipe.scoring.min_confidence))
        return Result(job, job, job, self.graph.add("score", label, scoring, predictions=[job], scenes=scenes))

    def submission(self, train: str, recipe: Recipe, dataset: Selection, class_ids: list[int], name: str) -> str:
        scenes = self._scored_scenes(dataset, recipe)
        settings = {"name": name, "class_ids": class_ids, "truth": dataset.kind != "scannet_test"}
        settings |= {"min_confidence": self.config.submission.min_confidence}
        predictions = [self._predict(train, recipe, dataset, name)[1]]
        return self.graph.add("submit", name, settings, predictions=predictions, scenes=scenes)

    def timing(self, train: str, recipe: Recipe, dataset: Selection, label: str) -> str:
        raws = [self.data_jobs.raw(dataset, names) for names in shards(dataset, dataset.scored)]
        settings = {"names": dataset.scored, "superpoints": recipe.superpoints.mesh, "machine": machine_id()}
        inputs = {"model": [train], "raw": [job for raw in raws for job in raw.jobs]}
        return self.graph.add(
            "timing", label, settings | _sections(recipe, "inference"), raws[0].folder, None, **inputs
        )

    def layer_cost(self, recipe: Recipe, keys: int, label: str) -> str:
        """Of the layer that reads the finest level."""
        if recipe.decoder.kind != "queryformer":
            raise InputError(f"{label}: layer_keys measures a layer of the decoder queryformer")
        settings = {"decoder": recipe.decoder, "inputs": recipe.backbone.level_widths[-1], "keys": keys}
        return self.graph.add("layer_cost", label, settings | {"machine": machine_id()})

    def _convert(self, path: Path, dataset: Selection, settings: dict[str, Any]) -> str:
        path = path.expanduser()
        check_unseen(dataset, self.config.data, path, set(training_rooms(spformer.RELEASE)))
        with reading(path):
            raw = content_hashes([path], self.graph.store / "checkpoint-hashes.json")[path]
        return self.graph.add("convert", path.name, settings | {"raw": raw}, path)

    def _scored_scenes(self, dataset: Selection, recipe: Recipe) -> list[str]:
        return self.data_jobs.scenes(dataset, dataset.scored, recipe.superpoints)

    def _predict(self, train: str, recipe: Recipe, dataset: Selection, label: str) -> tuple[str, str]:
        """The network's job, and the one with the final instances."""
        scenes = self._scored_scenes(dataset, recipe)
        settings, model = _sections(recipe, "inference"), self.graph.jobs[train]
        # Rows with and without DBSCAN share one pass of the network, unless its masks are too large to store.
        apart = recipe.dbscan.enabled and model.stage == "train" and recipe.decoder.superpoint_pooling
        if recipe.dbscan.enabled and not apart:
            settings["eps"] = recipe.dbscan.eps
        predict = self.graph.add("predict", label, settings, model=[train], scenes=scenes)
        if not apart:
            return predict, predict
        # A kept training's input may not be the recipe's.
        settings |= {"input": model.settings["input"], "class_ids": list(dataset.classes), "eps": recipe.dbscan.eps}
        return predict, self.graph.add("dbscan", label, settings, predictions=[predict], scenes=scenes)

    def scored(self, train: str, recipe: Recipe, dataset: Selection, label: str) -> Result:
        predict, final = self._predict(train, recipe, dataset, label)
        scoring, scenes = dict(dataset.scoring(recipe.scoring.min_confidence)), self._scored_scenes(dataset, recipe)
        score = self.graph.add("score", label, scoring, predictions=[final], scenes=scenes)
        if self.graph.jobs[train].stage == "train":
            self.graph.next_jobs.setdefault(train, [*dict.fromkeys((predict, final, score))])
        return Result(train, predict, final, score)

    def _train(self, recipe: Recipe, dataset: Selection, seed: int, label: str) -> str:
        add = self.graph.add
        scenes = self.data_jobs.scenes(dataset, dataset.train, recipe.superpoints)
        name = f"{recipe.backbone.kind} on {dataset.label}"
        if dataset.kind == "s3dis" or dataset.folds:
            name += f" without {dataset.split}"
        shared = {"class_ids": list(dataset.classes), **_sections(recipe, "input", "augmentation", "backbone")}

        backbone, model = [], None
        if recipe.training.start == "sstnet":
            if not self.config.checkpoints.sstnet or recipe.backbone.kind != "unet":
                raise InputError("training.start: sstnet is for the backbone unet, and needs checkpoints.sstnet")
            backbone = [self._convert(self.config.checkpoints.sstnet, dataset, _sections(recipe, "backbone"))]
        elif recipe.training.start == "pretrained":
            backbone = [add("pretrain", name, shared | _sections(recipe, "pretraining"), scenes=scenes)]
            self._trial(backbone[0], recipe, dataset)
        elif recipe.training.start != "scratch":
            model = self.find_model(recipe.training.start)
            model.check_start(recipe)
            backbone = [self.imported(model, dataset)[0]]

        # Features for every voxel are too large to keep, so such rows recompute them.
        decoder, views = recipe.decoder, []
        small = decoder.superpoint_pooling and (self.preset.cache_levels or not decoder.levels)
        if recipe.training.frozen_views and small and decoder.cacheable:
            cached = {"levels": decoder.levels, "views": recipe.training.frozen_views}
            views = [add("encode", name, shared | cached, scenes=scenes, backbone=backbone)]

        settings = shared | _sections(recipe, "decoder", "loss", "training")
        settings["seed"] = seed
        settings["superpoints"] = method_of(dataset, recipe.superpoints)
        settings["data"] = "generated rooms" if dataset.generated and dataset.kind != "varied" else dataset.title
        if model:  # It counts by its contents, and not by where it lies.
            settings["training"] = recipe.training.model_copy(update={"start": "model"})
            settings["known_classes"] = model.places_of(dataset.classes)
        train = add("train", label, settings, scenes=scenes, backbone=backbone, views=views)
        if model:
            self._check_unseen(train, backbone[0], recipe, dataset)
        self._watch(train, recipe, dataset)
        self._trial(train, recipe, dataset)
        return train

    def _watch(self, training: str, recipe: Recipe, dataset: Selection) -> None:
        """Of the rows that share a training, the first decides, unless a later one asks for a number of epochs."""
        every = recipe.training.validate_every
        if training not in self.watches or every not in (0, "auto"):
            most = recipe.training.validate_scenes if every == "auto" else None
            self.watches[training] = {
                "every": 1 if most else every,
                "most": most,
                "scenes": self._scored_scenes(dataset, recipe) if every else [],
                "inference": recipe.inference.model_dump()
                | {"eps": recipe.dbscan.eps if recipe.dbscan.enabled else None},
                "classes": {str(label): name for label, name in dataset.classes.items()},
            }

    def _check_unseen(self, job: str, model: str, recipe: Recipe, dataset: Selection) -> None:
        """The planner knows scans only by their names, and this knows them by their points."""
        if not self.config.data.score_training_scenes:
            scored = self._scored_scenes(dataset, recipe)
            label = self.graph.jobs[model].label
            self.checks[job].append(self.graph.add("unseen", label, {}, weights=[model], scored=scored))

    def _trial(self, training: str, recipe: Recipe, dataset: Selection) -> None:
        if training in self.trials:
            return
        job = self.graph.jobs[training]
        settings = {
            "stage": job.stage,
            "settings": {
                key: 0 if key == "seed" else value for key, value in job.settings.items() if key != "known_classes"
            },
            "inference": recipe.inference,
            "cached": bool(job.inputs.get("views")),
            "machine": machine_id(),
        }
        scenes = self.data_jobs.scenes(dataset, dataset.train, recipe.superpoints)
        scored = self._scored_scenes(dataset, recipe)
        self.trials[training] = self.graph.add(
            "trial", job.label, settings, kinds=job.kinds, scenes=scenes, scored=scored
        )
        if not dataset.generated:
            rules = {"classes": dataset.classes, "allow_copies": self.config.data.score_training_scenes}
            check = self.graph.add("check", dataset.label, rules, scenes=scenes, scored=scored)
            self.checks[training].append(check)
            self.checks[self.trials[training]].append(check)


def _sections(recipe: Recipe, *names: str) -> dict[str, Any]:
    return {name: getattr(recipe, name) for name in names}
