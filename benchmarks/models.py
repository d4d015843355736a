"""Inference and a training step, at published size. Our step is in mixed precision, and all else in float32."""

import multiprocessing
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from superseg.pipeline.checkpoints.spformer import our_layout
from superseg.pipeline.data.collate import join_targets, join_voxels, scene_targets
from superseg.pipeline.data.feature_cache import encode_view, join_views
from superseg.pipeline.data.scene import Scene
from superseg.pipeline.data.transform import Sampler
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.inference.predictor import Predictor
from superseg.pipeline.stages.train import Training, build_task
from superseg.pipeline.training.trainer import Trainer
from superseg.workflow.config import Preset
from superseg.workflow.schema.recipes import Recipes, reference_methods

from .inputs import Scan
from .peers import RELEASED, released_dataset, released_model
from .timing import Measurement, Task, race

PEER = f"{RELEASED} on spconv CPU"
MAX_TRAINED_POINTS = 250_000  # The recipe crops a larger scan.


class Ours:
    def __init__(self, name: str, scene: Scene, peer: Any = None) -> None:
        method = reference_methods()[name]
        family, changes = method.family, method.set
        recipe = Recipes(Preset(), {}).resolve(family, "scannet", changes, name).published
        self.setup = Training.of(recipe, list(CLASSES))
        self.network, self.scene, self.inference = self.setup.network(), scene, recipe.inference
        self.sampler = Sampler(recipe.input, list(CLASSES))
        if peer:
            self.network.load_state_dict(our_layout(peer.state_dict()))

    def predict(self) -> Any:
        points = replace(self.scene, label=None, instance=None)
        return Predictor(self.network, self.sampler, self.inference)(self.sampler(points))

    def stepper(self, frozen: bool = False) -> Task:
        sample = self.sampler(self.scene)
        batch: Any = join_voxels([sample]), join_targets([scene_targets(sample)])
        if frozen:
            batch = join_views(
                [encode_view(self.network.freeze_backbone().backbone, sample, self.network.levels, torch.device("cpu"))]
            )
        batch = self.network.prepare(batch[0]), batch[1]
        task = replace(build_task(self.setup, self.network, [self.scene], None), load=lambda *_: batch)
        trainer = Trainer(task, torch.device("cpu"))
        return lambda: next(trainer.train(iter([(0, [0])])))["loss"].item()


def _batch(dataset: Any, item: tuple[Any, ...]) -> dict[str, Any]:
    """The grid is padded, as ours is, so that spconv drops no odd slab."""
    batch = dataset.collate_fn([item])
    return batch | {"spatial_shape": -(-batch["spatial_shape"] // 16) * 16}


def _peers_scene(scan: Scan) -> tuple[Any, Scene]:
    """With the peer's superpoints and centring, so that both sides get the same numbers."""
    dataset = released_dataset(scan, "val")
    xyz, _, superpoint, *_ = dataset.load(dataset.filenames[0])
    centred = (xyz - xyz.mean(0, np.float64)).astype(np.float32)
    load = dataset.load
    dataset.load = lambda name: (centred.copy(), *load(name)[1:])
    return dataset, replace(scan.scene, xyz=centred, superpoint=superpoint.astype(np.int32))


@torch.no_grad()
def inference(scan: Scan) -> Iterator[Measurement]:
    peer, (dataset, scene) = released_model(training=False), _peers_scene(scan)
    ours, item = Ours("spformer", scene, peer), dataset[0]

    def predict() -> Any:
        return peer(_batch(dataset, item), "predict")["pred_instances"]

    torch.set_num_threads(1)  # spconv's CPU build is wrong on more.
    theirs = sorted((instance["conf"] for instance in predict()), reverse=True)
    np.testing.assert_allclose(ours.predict().confidences, theirs, rtol=1e-2)
    times = race(ours.predict, predict)
    yield Measurement("inference", scan.title, times[0], PEER, times[1])


def _stepper(side: str, scan: Scan) -> Task:
    peer, (dataset, scene) = released_model(training=True), _peers_scene(scan)
    if side == "ours":
        return Ours("spformer", scene, peer).stepper()
    optimizer, batch = torch.optim.AdamW(peer.parameters(), 1e-4, weight_decay=0.05), _batch(dataset, dataset[0])

    def step() -> float:
        optimizer.zero_grad()
        (loss := peer(batch, "loss")[0]).backward()
        optimizer.step()
        return loss.item()

    return step


def _peak_gb(side: str, scan: Scan) -> float:
    step = _stepper(side, scan)
    step(), step()
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e9


def train_step(scan: Scan) -> Iterator[Measurement]:
    if len(scan.scene.xyz) > MAX_TRAINED_POINTS:
        return
    sides = [_stepper(side, scan) for side in ("ours", "peer")]
    torch.set_num_threads(1)
    np.testing.assert_allclose(*(side() for side in sides), rtol=1e-2)
    times = race(*sides)
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        peaks = [pool.apply(_peak_gb, (side, Scan(scan.title, scan.root))) for side in ("ours", "peer")]
    title = f"{scan.title}; peak {peaks[0]:.2f} GB against {peaks[1]:.2f} GB"
    yield Measurement("train_step", title, times[0], PEER, times[1])


def screen_step(scan: Scan) -> Iterator[Measurement]:
    if len(scan.scene.xyz) <= MAX_TRAINED_POINTS:
        times = race(*(Ours("spformer", scan.scene).stepper(frozen) for frozen in (True, False)))
        yield Measurement("screen_step", scan.title, times[0], "our own step under paper", times[1])


def others(scan: Scan) -> Iterator[Measurement]:
    """Mask3D's release needs MinkowskiEngine, and QueryFormer has none, so these have no peer."""
    for name in ("mask3d", "queryformer") if len(scan.scene.xyz) <= MAX_TRAINED_POINTS else ():
        ours = Ours(name, scan.scene)
        yield Measurement(f"inference_{name}", scan.title, *race(ours.predict))
        yield Measurement(f"train_step_{name}", scan.title, *race(ours.stepper()))
