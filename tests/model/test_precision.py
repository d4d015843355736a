"""Mixed precision. It runs under the CPU's autocast too, which shares its cache of weights with CUDA's."""

import pytest
import torch
from torch import nn

from superseg.model.losses.criterion import set_loss
from superseg.model.precision import MixedPrecision
from superseg.workflow.schema.recipes import reference_methods

from ..cases import published
from .test_learning import task_of


@pytest.mark.parametrize("name", reference_methods())
def test_every_weight_gets_a_gradient_in_mixed_precision(name, device, split):
    task = task_of(name, split)
    network, (voxels, targets) = task.network.to(device), (part.to(device) for part in task.load(0, [0, 1]))
    for layer in network.modules():
        if isinstance(layer, nn.Linear) and not layer.weight.any():  # It would hide the layers before it.
            nn.init.normal_(layer.weight, std=0.01)
    on_cpu = device.type == "cpu"  # There, only the decoder can take float16.
    scenes = network.backbone.encode(voxels) if on_cpu else voxels
    with MixedPrecision(network.decoder if on_cpu else network)(device):
        proposals = network(scenes, targets)
    settings = published(reference_methods()[name].family).loss.model_copy(update={"score_min_iou": None})
    set_loss(proposals, targets, settings, (), network.decoder.losses)["loss"].backward()
    # Softmax ignores a shift of all keys, so their bias has no gradient in any precision.
    weights = {name: weight for name, weight in network.named_parameters() if not name.endswith("key.bias")}
    assert not [name for name, weight in weights.items() if weight.grad is None or not weight.grad.any()]
    assert all(weight.grad.dtype == torch.float32 for weight in weights.values())


def test_it_equals_autocast_and_leaves_unused_and_frozen_weights_alone():
    network = nn.ModuleList(nn.Linear(8, 8) for _ in range(4))
    (used, frozen, shared, unused), x, results = network, torch.randn(5, 8), []
    frozen.requires_grad_(False)
    for context in (torch.autocast("cpu", torch.float16), MixedPrecision(network)(torch.device("cpu"))):
        network.zero_grad()
        with context:
            out = shared(shared(frozen(used(x))))
        out.sum().backward()
        results.append([out, *(weight.grad for weight in network.parameters())])
    torch.testing.assert_close(*results, rtol=0, atol=0)
    assert unused.weight.grad is None and isinstance(used.weight, nn.Parameter)
