"""Schedules, determinism, resuming, and failures."""

import os
import signal
from dataclasses import replace

import pytest
import torch

from superseg.pipeline.data.dataset import draw
from superseg.pipeline.data.feature_cache import VIEW_SEED, encode_view, join_views, read_views, write_views
from superseg.pipeline.data.split import Order, Split
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.errors import InputError
from superseg.pipeline.jobs.store import Job, Work, read_curve
from superseg.pipeline.settings import Schedule
from superseg.pipeline.stages import pretrain, train
from superseg.pipeline.training.optimizers import build_optimizer, build_scheduler
from superseg.pipeline.training.recipe import Recipe
from superseg.pipeline.training.resume import fit
from superseg.pipeline.training.trainer import StepFailed, Trainer

from ..cases import work_in

CPU = torch.device("cpu")


def setup(loss=None, **training):
    recipe = Recipe(
        input={"voxel_size": 0.25},
        backbone={"widths": (16, 16), "blocks": 1},
        decoder={"layers": 1, "queries": 12, "width": 16, "heads": 2, "hidden": 16},
        loss=loss or {},
        training={"epochs": 4, "batch_size": 2, "learning_rate": 1e-2} | training,
    )
    sections = recipe.model_dump(exclude={"pretraining", "inference", "dbscan", "scoring"})
    return train.Training(data="test", class_ids=list(CLASSES), seed=1, **sections)


def task_of(split, cached=None, **training):
    return train.build_task(setup(**training), setup(**training).network(), split, cached)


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


def test_the_loss_falls(device, split):
    trainer = Trainer(task_of(split, epochs=30), device)
    losses = [step["loss"].item() for step in trainer.train(map(trainer.order, range(trainer.steps)))]
    assert sum(losses[-5:]) < 0.7 * sum(losses[:5]) and trainer.half == (device.type == "cuda")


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


def test_each_seed_and_step_draws_its_own_numbers(split):
    task, drawn = task_of(split), []

    def losses(*batch):
        drawn.append(torch.rand(()).item())
        return task.losses(*batch)

    for seed in (1, 2, 2):
        trainer = Trainer(replace(task, seed=seed, losses=losses), CPU)
        list(trainer.train(map(trainer.order, range(2))))
    assert len(set(drawn[:4])) == 4 and drawn[2:4] == drawn[4:]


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
        write_views(tmp_path / f"{view}", [encode_view(backbone, sample, 0, CPU) for sample in samples])
        views.append(read_views(tmp_path / f"{view}"))
    live, cached = task_of(split, frozen_views=2), task_of(split, lambda v, scene: views[v][scene], frozen_views=2)
    for epoch in range(3):
        torch.testing.assert_close(*(task.losses(*task.load(epoch, [3, 1])) for task in (live, cached)))
    fit(live, CPU, work_in(tmp_path))
    assert same_weights(live.network.backbone, backbone)


@pytest.mark.parametrize("workers", ["1", "3"])
def test_loader_workers_change_no_weight(workers, split, tmp_path, monkeypatch):
    plain, threaded = task_of(split), task_of(split)
    fit(plain, CPU, work_in(tmp_path / "plain"))
    monkeypatch.setenv("SUPERSEG_LOADER_WORKERS", workers)
    fit(threaded, CPU, work_in(tmp_path))
    assert same_weights(plain.network, threaded.network)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (lambda loss: loss * torch.nan, "not finite"),
        (lambda loss: loss + (loss - loss.detach()).sqrt(), "not finite"),  # only the gradient
        (lambda loss: torch.empty(2**50), "out of memory"),
    ],
)
def test_a_failed_step_keeps_the_state_before_it(failure, message, split, tmp_path):
    whole, failing, resumed, calls = task_of(split), task_of(split), task_of(split), []

    def losses(*batch):
        calls.append(found := failing.losses(*batch))
        return found | {"loss": failure(found["loss"])} if len(calls) == 4 else found

    with pytest.raises(InputError, match=rf"Step 4 failed on scene\d+_00, scene\d+_00: .*{message}"):
        fit(replace(failing, losses=losses), CPU, work_in(tmp_path))
    assert torch.load(work_in(tmp_path).folder / "resume.pt", weights_only=True)["step"] == 3
    fit(resumed, CPU, work_in(tmp_path))
    fit(whole, CPU, work_in(tmp_path / "whole"))
    assert same_weights(resumed.network, whole.network)


def test_a_killed_training_resumes_from_its_timer_and_a_full_disk_does_not_stop_it(split, tmp_path, monkeypatch):
    whole, killed, resumed, save = task_of(split), task_of(split), task_of(split), torch.save
    fit(whole, CPU, work_in(tmp_path / "whole"))

    def save_or_fill(state, path):
        if state["step"] > 2:
            path.write_bytes(b"half")
            raise OSError(28, "No space left on device")
        save(state, path)

    monkeypatch.setattr("superseg.pipeline.training.resume.SAVE_SECONDS", 0)
    monkeypatch.setattr(torch, "save", save_or_fill)
    with pytest.raises(ZeroDivisionError):
        fit(
            replace(killed, load=lambda epoch, s: killed.load(epoch, s) if epoch < 3 else 1 / 0), CPU, work_in(tmp_path)
        )
    assert torch.load(work_in(tmp_path).folder / "resume.pt", weights_only=True)["step"] == 2
    fit(resumed, CPU, work_in(tmp_path))
    assert same_weights(resumed.network, whole.network)


def test_a_training_goes_on_from_another_jobs_state_and_says_so(split, tmp_path):
    first, second = task_of(split, epochs=4), task_of(split, epochs=4, accumulation=2)
    stopped = Work(Job("train", {}, {}, "stopped"), tmp_path)
    work = Work(Job("train", {}, {}, "", paths={"continues": stopped.job.id}), tmp_path)
    for own in (stopped, work):
        own.folder.mkdir(parents=True)

    def failing(*batch):
        if len(epochs) > steps:
            raise MemoryError
        return first.losses(*batch)

    def loading(task):
        return replace(task, load=lambda epoch, scenes: epochs.append(epoch) or task.load(epoch, scenes))

    epochs, steps = [], 2 * Trainer(first, CPU).order.steps_per_epoch
    with pytest.raises(StepFailed, match="a higher `accumulation`"):
        fit(replace(loading(first), losses=failing), CPU, stopped)
    epochs.clear()
    fit(loading(second), CPU, work)
    assert set(epochs) == {2, 3} and work.facts["continues"] == [{"job": stopped.job.id, "step": steps}]
    assert [point["step"] for point in read_curve(work.folder)][:1] == [read_curve(stopped.folder)[0]["step"]]


def pretraining_task(split, **schedule):
    sections = setup().model_dump(include={"class_ids", "input", "augmentation", "backbone"})
    return pretrain.build_task(pretrain.Pretraining(pretraining=schedule, **sections), split)[0]


@pytest.mark.parametrize("parts", [2, 5])
@pytest.mark.parametrize(
    "make",
    [
        task_of,
        lambda split, **schedule: task_of(split, loss={"sum_over_batch": True}, **schedule),
        lambda split, **schedule: task_of(split, loss={"sum_last_dice": False}, **schedule),
        pretraining_task,
    ],
)
def test_accumulation_gives_the_whole_batchs_gradient(make, parts, split):
    def first_step(accumulation):
        task = make(split, batch_size=5, accumulation=accumulation, mixed_precision=False)
        task.network.eval().train = lambda: None  # Batch norm stays frozen.
        losses = next(Trainer(task, CPU).train(iter([(0, [0, 1, 2, 3, 4])])))
        return losses, [parameter.grad for parameter in task.network.parameters()]

    torch.testing.assert_close(first_step(parts), first_step(1), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("optimizer", ["adamw", "adam", "sgd"])
@pytest.mark.parametrize("decay", ["polynomial", "one_cycle", "cosine", "constant"])
def test_the_rate_rises_through_the_warmup_and_then_never(optimizer, decay):
    schedule = Schedule(epochs=10, optimizer=optimizer, decay=decay, warmup=0.1, learning_rate=1)
    built = build_optimizer([torch.nn.Parameter(torch.ones(1))], schedule)
    scheduler, rates = build_scheduler(built, schedule, steps_per_epoch=10), []
    for _ in range(99):
        rates.append(built.param_groups[0]["lr"])
        built.step()
        scheduler.step()
    assert type(built).__name__.lower() == optimizer
    assert rates[:10] == sorted(set(rates[:10])) and rates[0] <= 0.1 and rates[9] > 0.95
    assert rates[9:] == sorted(rates[9:], reverse=True) and (rates[-1] < 0.2) == (decay != "constant")


def test_the_last_batch_can_be_kept_and_one_with_an_empty_scene_skipped(split, odd_scenes, tmp_path):
    assert [len(Order(5, 2, 0, drop_last=False)(step)[1]) for step in range(4)] == [2, 2, 1, 2]

    class WithBare(Split):
        def __getitem__(self, index):
            return odd_scenes["bare"] if index == 0 else split[index]

    trainer = Trainer(task_of(WithBare(split.shards), skip_empty=True, drop_last=False), CPU)
    visits = [trainer.order(step) for step in range(trainer.steps)]
    assert [not losses for losses in trainer.train(iter(visits))] == [0 in scenes for _, scenes in visits]
    assert trainer.step == 12 and next(iter(trainer.optimizer.state.values()))["step"] == 8


def test_views_of_version_1_open(split):
    sample = draw(split, setup().sampler(), 0)
    view = encode_view(setup().network().backbone, sample, 0, CPU)
    expected = join_views([view])[1].token_masks
    del view["targets.token_masks"]
    view["targets.token_instance"] = expected[0].byte().argmax(0).where(expected[0].any(0), -1)
    assert torch.equal(join_views([view])[1].token_masks, expected) and expected.any()
