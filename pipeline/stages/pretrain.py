"""Pretrains a backbone that many trainings then share."""

from typing import Any

import torch

from superseg.model.backbones import AnyBackbone, Backbone
from superseg.model.pretraining import Pretrainer
from superseg.model.settings import Settings

from ..data.collate import join_voxels, voxel_targets
from ..data.dataset import draw
from ..data.features import input_channels
from ..data.split import Split, with_colours_of
from ..data.transform import Sampler
from ..io.weights import write_tensors
from ..jobs.store import Work
from ..settings import AugmentationSettings, InputSettings, PretrainingSettings
from ..training.device import pick_device
from ..training.resume import fit
from ..training.trainer import Batch, Task


class Pretraining(Settings):
    class_ids: list[int]
    input: InputSettings
    augmentation: AugmentationSettings
    backbone: AnyBackbone
    pretraining: PretrainingSettings


def build_task(setup: Pretraining, split: Split) -> tuple[Task, Backbone]:
    seed = setup.pretraining.seed
    torch.manual_seed(seed)
    network = Pretrainer(setup.backbone.build(input_channels(setup.input)), len(setup.class_ids))
    augmentation = setup.augmentation
    if not setup.pretraining.elastic:
        augmentation = augmentation.model_copy(update={"elastic": ()})
    sampler = Sampler(with_colours_of(split, setup.input), setup.class_ids, False, augmentation)

    def load(epoch: int, scenes: list[int]) -> Batch:
        samples = [draw(split, sampler, scene, seed, epoch) for scene in scenes]
        return join_voxels(samples), voxel_targets(samples, setup.pretraining.target == "offset")

    return Task(network, split, load, network, setup.pretraining, seed), network.backbone


def run(work: Work, **settings: Any) -> dict[str, float]:
    settings["pretraining"] = {"elastic": True} | settings[
        "pretraining"
    ]  # One that version 0.2.0 began has no such key.
    setup = Pretraining.model_validate(settings)
    task, backbone = build_task(setup, Split(work.inputs("scenes")))
    metrics = fit(task, pick_device(), work)
    write_tensors(work.folder / "backbone.safetensors", backbone.state_dict(), "backbone", **settings)
    return metrics
