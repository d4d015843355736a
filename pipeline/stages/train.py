"""Trains one variant."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from superseg.model.backbones import AnyBackbone
from superseg.model.batch import Targets, Tokens, Voxels
from superseg.model.decoders import AnyDecoder
from superseg.model.losses.criterion import AnyLoss, set_loss
from superseg.model.segmenter import Segmenter
from superseg.model.settings import Settings

from ..data.collate import join_targets, join_voxels, scene_targets
from ..data.dataset import draw
from ..data.feature_cache import VIEW_SEED, View, join_views, read_views
from ..data.features import input_channels
from ..data.lineage import lineage_after
from ..data.split import Split, with_colours_of
from ..data.transform import Sampler
from ..io.weights import write_tensors
from ..jobs.store import Work
from ..settings import AugmentationSettings, InputSettings, TrainingSettings
from ..training.device import pick_device
from ..training.recipe import Recipe
from ..training.resume import fit
from ..training.starting import backbone_weights, start_from_model
from ..training.trainer import Batch, Task
from ..training.watching import Watch


class Training(Settings):
    data: str
    class_ids: list[int]
    seed: int
    superpoints: dict[str, object]  # only to be named in the model file
    input: InputSettings
    augmentation: AugmentationSettings
    backbone: AnyBackbone
    decoder: AnyDecoder
    loss: AnyLoss
    training: TrainingSettings

    @classmethod
    def of(cls, recipe: Recipe, class_ids: list[int]) -> Self:
        """For a training outside the workflow."""
        sections = {name: section for name, section in recipe if name in cls.model_fields}
        others = {"superpoints": recipe.superpoints.model_dump(), "data": "", "class_ids": class_ids, "seed": 0}
        return cls.model_validate(sections | others)

    def sampler(self) -> Sampler:
        return Sampler(self.input, self.class_ids, self.decoder.superpoint_pooling, self.augmentation)

    def network(self) -> Segmenter:
        torch.manual_seed(self.seed)
        network = Segmenter(self.backbone, self.decoder, len(self.class_ids), input_channels(self.input))
        return network.freeze_backbone() if self.training.frozen_views else network


def build_task(setup: Training, network: Segmenter, split: Split, cached: Callable[[int, int], View] | None) -> Task:
    """`cached` gives a scene's view by (view, scene). Without it, a frozen backbone computes the same views."""
    sampler, views = setup.sampler(), setup.training.frozen_views

    def load(epoch: int, scenes: list[int]) -> Batch:
        seed, view = (VIEW_SEED, epoch % views) if views else (setup.seed, epoch)
        if cached:
            tokens, targets = join_views([cached(view, scene) for scene in scenes])
            return network.prepare(tokens), targets
        samples = [draw(split, sampler, scene, seed, view) for scene in scenes]
        return network.prepare(join_voxels(samples)), join_targets([scene_targets(sample) for sample in samples])

    def losses(scenes: Voxels | Tokens, targets: Targets, whole: Sequence[Targets] = ()) -> dict[str, Tensor]:
        proposals = network(scenes, targets)
        with torch.autocast(proposals.valid.device.type, enabled=False):
            return set_loss(proposals, targets, setup.loss, whole, network.decoder.losses)

    def skips(targets: Targets) -> bool:
        return setup.training.skip_empty and not all(targets.counts)

    return Task(network, split, load, losses, setup.training, setup.seed, skips)


def run(work: Work, known_classes: list[int | None] | None = None, **settings: object) -> dict[str, float]:
    """`known_classes` comes with a model to start from."""
    split = Split(work.inputs("scenes"))
    setup = Training.model_validate(settings)
    setup = setup.model_copy(update={"input": with_colours_of(split, setup.input)})
    network, start = setup.network(), {}
    for folder in work.inputs("backbone"):
        if known_classes is None:
            network.backbone.load_state_dict(backbone_weights(folder))
        else:
            start = start_from_model(network, setup.decoder, folder, known_classes)
    details = setup.model_dump() | lineage_after(split, start)

    def write_model(path: Path) -> None:
        write_tensors(path, network.state_dict(), "model", **details)

    numbers = range(setup.training.frozen_views)
    views = [read_views(folder / f"view_{n}.safetensors") for folder in work.inputs("views") for n in numbers]
    cached = (lambda view, scene: views[view][scene]) if views else None
    watch = Watch(work, network, replace(setup.sampler(), augmentation=None), write_model) if work.job.watch else None
    metrics = fit(build_task(setup, network, split, cached), pick_device(), work, watch)
    write_model(work.folder / "model.safetensors")
    return metrics | {"parameters": sum(parameter.numel() for parameter in network.parameters())}
