"""Schedules, determinism, resuming, and failures."""

import os
import signal
from dataclasses import replace

import pytest
import torch

from superseg.pipeline.datasets.scannet_layout import CLASSES
from superseg.pipeline.errors import InputError
from superseg.pipeline.loading import draw
from superseg.pipeline.settings import SPFormerRecipe
from superseg.pipeline.split import Order, Split
from superseg.pipeline.stages import prepare, train
from superseg.pipeline.store import Job, Work
from superseg.pipeline.trainer import Trainer, fit
from superseg.pipeline.views import VIEW_SEED, encode_view, read_views, write_views

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def split(raw_rooms, tmp_path_factory):
    work = Work(Job("prepare", {}, {"raw": [str(raw_rooms)]}, ""), tmp_path_factory.mktemp("store"))
    prepare.run(work, "scannet", [f"scene{number:04}_00" for number in range(5)], {}, None)
    return Split([work.folder])


def setup(**training):
    recipe = SPFormerRecipe(
        input={"voxel_size": 0.25},
        backbone={"widths": (16, 16), "blocks": 1},
        decoder={"layers": 1, "queries": 12, "width": 16, "heads": 2, "hidden": 16},
        training={"epochs": 4, "batch_size": 2, "learning_rate": 1e-2} | training,
    )
    sections = recipe.model_dump(exclude={"pretraining", "inference", "dbscan"})
    return train.Training(data="test", class_ids=list(CLASSES), seed=1, **sections)


def task_of(split, cached=None, **training):
    return train.build_task(setup(**training), setup(**training).network(), split, cached)


def work_in(folder):
    work = Work(Job("train", {}, {}, ""), folder)
    work.folder.mkdir(parents=True, exist_ok=True)
    return work


def same_weights(a, b):
    return all(map(torch.equal, a.state_dict().values(), b.state_dict().values()))


def test_an_epoch_visits_each_scene_once_and_drops_the_incomplete_batch():
    order = Order(scenes=11, batch_size=4, seed=0)
    assert [order(step)[0] for step in range(4)] == [0, 0, 1, 1]
    assert len({*order(0)[1], *order(1)[1]}) == 8 and order(0)[1] != order(2)[1]
    assert Order(scenes=1, batch_size=4, seed=0)(5) == (5, [0])


def test_the_rate_falls_once_an_epoch(split):
    trainer = Trainer(task_of(split), CPU)
    rates = [trainer.optimizer.param_groups[0]["lr"] for _ in trainer.train(map(trainer.order, range(5)))]
    assert rates == pytest.approx([1e-2 * (1 - epoch / 4) ** 0.9 for epoch in (0, 1, 1, 2, 2)])


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
def test_the_loss_falls(device, split):
    trainer = Trainer(task_of(split, epochs=30), torch.device(device))
    losses = [step["loss"].item() for step in trainer.train(map(trainer.order, range(trainer.steps)))]
    assert sum(losses[-5:]) < 0.7 * sum(losses[:5]) and trainer.half == (device == "cuda")


@pytest.mark.parametrize("decay", ["polynomial", "one_cycle"])
def test_a_stopped_training_resumes_to_the_same_weights(decay, split, tmp_path):
    whole, stopped, resumed = (task_of(split, decay=decay) for _ in range(3))
    fit(whole, CPU, work_in(tmp_path / "whole"))

    def load_and_stop(epoch, scenes):
        if epoch == 1:
            os.kill(os.getpid(), signal.SIGTERM)
        return stopped.load(epoch, scenes)

    with pytest.raises(InputError, match="Stopped at step 3"):
        fit(replace(stopped, load=load_and_stop), CPU, work_in(tmp_path))
    fit(resumed, CPU, work_in(tmp_path))
    assert same_weights(resumed.network, whole.network) and not same_weights(stopped.network, whole.network)


def test_a_nan_stops_training_and_names_the_scenes(split, tmp_path):
    task = task_of(split)
    task.network.decoder.queries.data[0] = torch.nan
    with pytest.raises(InputError, match=r"Step 1 failed on scene\d+_00, scene\d+_00: .*not finite"):
        fit(task, CPU, work_in(tmp_path))


def test_a_frozen_backbone_stays_frozen_and_its_cache_changes_nothing(split, tmp_path):
    frozen = setup(frozen_views=2)
    backbone, views = frozen.network().backbone, []
    for view in range(2):
        samples = [draw(split, frozen.sampler(), scene, VIEW_SEED, view) for scene in range(len(split))]
        write_views(tmp_path / f"{view}", [encode_view(backbone, sample, CPU) for sample in samples])
        views.append(read_views(tmp_path / f"{view}"))
    live, cached = task_of(split, frozen_views=2), task_of(split, lambda v, scene: views[v][scene], frozen_views=2)
    for epoch in range(3):
        torch.testing.assert_close(*(task.losses(*task.load(epoch, [3, 1])) for task in (live, cached)))
    fit(live, CPU, work_in(tmp_path))
    assert same_weights(live.network.backbone, backbone)
