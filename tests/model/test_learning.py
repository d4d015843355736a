"""All three models learn, and resume."""

import os
import signal
from dataclasses import replace

import pytest

from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.errors import InputError
from superseg.pipeline.jobs.store import read_curve
from superseg.pipeline.stages.train import Training, build_task
from superseg.pipeline.training.resume import fit
from superseg.workflow.config import Preset
from superseg.workflow.schema.recipes import Recipes, reference_methods

from ..cases import work_in

SMALL = {
    "input.voxel_size": 0.2,
    "backbone": {"widths": [32, 32], "down_widths": [32] * 4, "up_widths": [32] * 4, "down_blocks": [1] * 4},
    "decoder": {"width": 32, "heads": 2, "hidden": 32, "queries": 16, "seeds": [32], "layers": 2, "passes": 1},
    "training": {"start": "scratch", "epochs": 12, "batch_size": 2, "learning_rate": 5e-3},
}


def task_of(name, split, **overrides):
    method = reference_methods()[name]
    family, changes = method.family, method.set
    recipe = Recipes(Preset(), SMALL | overrides).resolve(family, "scannet", changes, name).ours
    setup = Training.of(recipe, list(CLASSES))
    return build_task(setup, setup.network(), split, None)


@pytest.mark.parametrize("name", reference_methods())
def test_it_learns_across_a_stop(name, device, split, tmp_path):
    task, work = task_of(name, split), work_in(tmp_path)

    def load_and_stop(epoch, scenes):
        if epoch == 4:
            os.kill(os.getpid(), signal.SIGTERM)
        return task.load(epoch, scenes)

    with pytest.raises(InputError, match="Stopped at step"):
        fit(replace(task, load=load_and_stop), device, work)
    fit(task_of(name, split), device, work)
    curve = read_curve(work.folder)
    assert [point["step"] for point in curve] == sorted({point["step"] for point in curve})
    assert curve[-1]["loss"] < 0.85 * curve[0]["loss"] and work.facts["mixed_precision"] == (device.type == "cuda")
