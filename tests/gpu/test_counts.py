"""What a step asks of the card at published size, and what a short job compiles. Writes results/gpu_counts.json."""

from pathlib import Path

import torch

from superseg.model.sparse import make_grid
from superseg.pipeline.data.transform import Sampler
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.gpu.checks import check_backend
from superseg.pipeline.inference.predictor import Predictor
from superseg.pipeline.io.files import write_json
from superseg.pipeline.stages.train import Training, build_task
from superseg.pipeline.training.device import device_name
from superseg.pipeline.training.trainer import Trainer
from superseg.workflow.config import Preset
from superseg.workflow.schema.recipes import Recipes, reference_methods

from .conftest import only_triton
from .counting import Counts, kernel_variants

LIMITS = {
    "spformer": {"operations": 1500, "synchronisations": 3, "blocking_uploads": 0, "kernels_compiled": 150},
    "mask3d": {"operations": 2700, "synchronisations": 4, "blocking_uploads": 0, "kernels_compiled": 150},
    "queryformer": {"operations": 4000, "synchronisations": 10, "blocking_uploads": 0, "kernels_compiled": 150},
}
KINDS = ("operations", "synchronisations", "blocking_uploads", "library_synchronisations", "library_blocking_uploads")
# Coarse voxels keep the simulated card quick. The keys are still sampled at every level, as in a real scan.
COARSE = {"input.voxel_size": 0.2, "queryformer.decoder.sampled_keys": [2, 8, 32, 128]}


def count(name, split, device):
    method = reference_methods()[name]
    family, changes = method.family, method.set
    recipe = Recipes(Preset(), COARSE).resolve(family, "scannet", changes, name).ours
    setup = Training.of(recipe, list(CLASSES))
    trainer = Trainer(build_task(setup, network := setup.network(), split, None), device)
    trainer.scaler = torch.amp.GradScaler("cuda", init_scale=1.0)  # A step that overflows would be taken twice.
    steps, sampler = trainer.train(map(trainer.order, range(2))), Sampler(recipe.input, list(CLASSES))
    with kernel_variants() as variants:
        for half in (False, True):
            check_backend(device, make_grid, half)
        next(steps)
        with Counts() as counts:
            next(steps)
        Predictor(network, sampler, recipe.inference)(sampler(split[0]))
    return {kind: counts[kind] for kind in KINDS} | {"kernels_compiled": len(variants), "device": device_name(device)}


@only_triton
def test_a_step_and_a_short_job_keep_within_their_counts(split, device):
    found = {name: count(name, split, device) for name in reference_methods()}
    write_json(Path(__file__).parents[2] / "results/gpu_counts.json", found)
    assert all(found[name][kind] <= limit for name in reference_methods() for kind, limit in LIMITS[name].items()), (
        found
    )
    assert all(counts["operations"] > 1000 and counts["synchronisations"] for counts in found.values())


def test_the_counter_sees_waits_and_blocking_uploads(device):
    on_host = torch.arange(4)
    with Counts() as counts:
        on_card = on_host.pin_memory().to(device, non_blocking=True)
        on_host.to(device, non_blocking=True), torch.tensor([1], device=device), on_card[on_host]
        on_card.cpu(), on_card.sum().item(), on_card[on_card > 1], on_card.view(2, 2)
    assert [counts[kind] for kind in KINDS[:3]] == [4, 3, 3]
