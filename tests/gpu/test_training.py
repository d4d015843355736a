"""Training on a card: its agreement with the CPU, overflows, and moving between the two."""

import copy
from dataclasses import replace

import pytest
import torch

from superseg.pipeline.errors import InputError
from superseg.pipeline.training.resume import fit
from superseg.pipeline.training.trainer import Trainer
from superseg.workflow.schema.recipes import reference_methods

from ..cases import work_in
from ..model.test_learning import task_of
from ..pipeline import test_trainer
from .counting import Counts

CPU = torch.device("cpu")
NO_DRAWS = {"queryformer.decoder": {"denoising_deviation": 0}}  # The two devices draw different numbers.


def weights_of(task):
    return torch.cat([weight.detach().flatten().cpu() for weight in task.network.parameters()])


@pytest.mark.parametrize("name", reference_methods())
@torch.no_grad()
def test_the_backbone_agrees_with_the_cpus(name, split, device):
    task = task_of(name, split)
    backbone, (voxels, _) = task.network.backbone.eval(), task.load(0, [0, 1])
    found, expected = copy.deepcopy(backbone).to(device).encode(voxels.to(device)).to("cpu"), backbone.encode(voxels)
    levels = ([scene.features, *map(vars, getattr(scene, "levels", ()))] for scene in (found, expected))
    torch.testing.assert_close(*levels, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", reference_methods())
@pytest.mark.parametrize("accumulation", [1, 2])
def test_a_step_agrees_with_the_cpus(name, accumulation, split, device):
    def first_step(device, half):
        task = task_of(name, split, **NO_DRAWS)
        schedule = task.schedule.model_copy(update={"mixed_precision": half, "accumulation": accumulation})
        loss = next(Trainer(replace(task, schedule=schedule), device).train(iter([(0, [0, 1])])))["loss"].item()
        return loss, torch.cat([weight.grad.flatten().cpu() for weight in task.network.parameters()])

    (expected, gradient), (single, found), (mixed, _) = first_step(CPU, False), *(first_step(device, h) for h in (0, 1))
    assert single == pytest.approx(expected, rel=1e-3) and (found - gradient).norm() < 0.03 * gradient.norm()
    assert mixed == pytest.approx(expected, rel=0.03)


def test_a_step_that_overflows_is_repeated_at_a_lower_scale(split, device):
    results = []
    for scale in (2.0**8, 2.0**30):
        trainer = Trainer(task := test_trainer.task_of(split), device)
        trainer.scaler = torch.amp.GradScaler("cuda", init_scale=scale)
        next(trainer.train(iter([(0, [0, 1])])))
        gradient = torch.cat([weight.grad.flatten() for weight in task.network.parameters()])
        results.append((gradient.cpu(), torch.cat(trainer.statistics).cpu()))
        assert not torch.equal(weights_of(task), weights_of(test_trainer.task_of(split)))
    assert trainer.scaler.get_scale() < 2.0**30
    assert all((high - low).norm() < 0.02 * low.norm() for low, high in zip(*results))


def test_a_gradient_that_is_never_finite_stops_the_training(split, device, tmp_path):
    task = test_trainer.task_of(split)

    def losses(*batch):
        loss = task.losses(*batch)["loss"]
        return {"loss": loss + (loss - loss.detach()).sqrt()}

    with pytest.raises(InputError, match=r"Step 1 failed on .*not finite in mixed precision"):
        fit(replace(task, losses=losses), device, work_in(tmp_path))
    assert torch.load(work_in(tmp_path).folder / "resume.pt", "cpu", weights_only=True)["scaler"]["scale"] == 2**16


@pytest.mark.parametrize("starts_on_the_card", [True, False])
def test_a_saved_state_resumes_on_the_other_device(starts_on_the_card, split, device, tmp_path):
    first, second = (device, CPU) if starts_on_the_card else (CPU, device)
    stopped, work = test_trainer.task_of(split), work_in(tmp_path)

    def losses(*batch, calls=[]):  # noqa: B006
        calls.append(found := stopped.losses(*batch))
        return found | {"loss": found["loss"] * torch.nan} if len(calls) == 7 else found

    with pytest.raises(InputError, match="failed"):
        fit(replace(stopped, losses=losses), first, work)
    assert torch.load(work.folder / "resume.pt", "cpu", weights_only=True)["step"] > 0
    fit(resumed := test_trainer.task_of(split), second, work)
    fresh, before, after = map(weights_of, (test_trainer.task_of(split), stopped, resumed))
    assert 0 < (after - before).norm() < (after - fresh).norm()


@pytest.mark.parametrize("make", [test_trainer.task_of, test_trainer.pretraining_task])
def test_accumulation_adds_no_wait_but_for_matching(make, split, device):
    trainer = Trainer(make(split, batch_size=4, accumulation=2), device)
    steps = trainer.train(map(trainer.order, range(2)))
    trainer.scaler = torch.amp.GradScaler("cuda", init_scale=1.0)
    next(steps)
    with Counts() as counts:
        next(steps)
    assert counts["synchronisations"] == (3 if make is test_trainer.task_of else 1) and not counts["blocking_uploads"]
