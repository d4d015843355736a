"""A short run of one training on the largest scenes, to find failures and costs before the long one."""

import time
from datetime import timedelta
from functools import cache
from itertools import cycle, islice
from threading import Lock
from typing import Any, Literal

import numpy as np
import torch

from superseg.model.settings import InferenceSettings
from superseg.model.sparse.spconv import uses_triton

from ..data.dataset import draw
from ..data.feature_cache import View, encode_view
from ..data.split import Split
from ..data.transform import Sampler
from ..gpu.tuning import searching_tiles
from ..inference.predictor import Predictor
from ..jobs.runner import peak_memory_gb
from ..jobs.store import DETAIL, Work
from ..scoring.overlaps import scene_overlaps
from ..scoring.precision import average_precision
from ..training.device import pick_device
from ..training.trainer import Task, Trainer
from . import pretrain, train

STRESS_STEPS = 20
TIMED_STEPS = 5
PREDICTED_SCENES = 2
LONG_SECONDS = 3600  # A shorter training would not win back the search for tile sizes.


def run(
    work: Work,
    stage: Literal["pretrain", "train"],
    settings: dict[str, Any],
    inference: InferenceSettings,
    cached: bool,
    machine: str,
) -> dict[str, float]:
    """`machine` is only part of the job's id: a trial says nothing about other hardware."""
    device, split = pick_device(), Split(work.inputs("scenes"))
    if stage == "pretrain":
        metrics = _try_training(pretrain.build_task(pretrain.Pretraining(**settings), split)[0], device)
    else:
        setup = train.Training(**settings)
        network, backbone_free = setup.network().to(device), Lock()

        @cache
        def encoded(scene: int) -> View:
            with backbone_free:  # The loader's threads call this, and a backend serves one thread at a time.
                return encode_view(network.backbone, draw(split, setup.sampler(), scene), network.levels, device)

        task = train.build_task(setup, network, split, (lambda _, scene: encoded(scene)) if cached else None)
        metrics = _try_training(task, device)
        if cached:
            per_point = sum(tensor.nbytes for tensor in encoded(0).values()) / split.points[0]
            metrics["views_gb"] = float(per_point * split.points.sum()) * setup.training.frozen_views / 1e9
        sampler = Sampler(setup.input, setup.class_ids, setup.decoder.superpoint_pooling)
        _try_scoring(Predictor(network, sampler, inference), Split(work.inputs("scored")))
    metrics["peak_memory_gb"] = peak_memory_gb()
    if device.type == "cuda":
        metrics["peak_gpu_memory_gb"] = torch.cuda.max_memory_reserved(device) / 1e9
    return metrics


def _try_training(task: Task, device: torch.device) -> dict[str, float]:
    trainer = Trainer(task, device)
    size = trainer.order.batch_size
    largest = cycle(np.argsort(-task.split.points)[: 2 * size].tolist())
    list(trainer.train((step, list(islice(largest, size))) for step in range(STRESS_STEPS)))

    seconds = _seconds_per_step(trainer)
    if device.type == "cuda" and uses_triton() and seconds * trainer.steps > LONG_SECONDS:
        with searching_tiles(device):
            list(trainer.train(iter([trainer.order(0)])))
        seconds = _seconds_per_step(trainer)
    # The weights stay; until the end, so do a saved state and its optimizer's two moments.
    weights = sum(tensor.nbytes for tensor in task.network.state_dict().values())
    costs = {"days": seconds * trainer.steps / 86_400, "disk_gb": 4 * weights / 1e9}
    DETAIL.info(
        f"{seconds:.3g} s a step, so the training will take {timedelta(seconds=round(seconds * trainer.steps))}"
    )
    return {"seconds_per_step": seconds, "steps": trainer.steps} | costs


def _seconds_per_step(trainer: Trainer) -> float:
    """The largest scenes would overstate the time, so ordinary batches are timed."""
    visits = [trainer.order(step) for step in range(1 + TIMED_STEPS)]
    for visit in visits:
        trainer.task.load(*visit)  # Fills the caches that the long run will have.
    steps = trainer.train(iter(visits))
    next(steps)  # Only the first step waits for the loader to start.
    began = time.perf_counter()
    list(steps)
    return (time.perf_counter() - began) / TIMED_STEPS


def _try_scoring(predictor: Predictor, split: Split) -> None:
    """The scores are thrown away: nothing may be chosen on them."""
    class_ids = predictor.sampler.class_ids
    largest = np.argsort(-split.points)[:PREDICTED_SCENES].tolist()
    predictions = ((predictor(draw(split, predictor.sampler, scene)), split[scene]) for scene in largest)
    average_precision([scene_overlaps(*pair, class_ids) for pair in predictions], class_ids, np.ones((1, len(largest))))
