"""Our SPFormer against the released one."""

import numpy as np
import pytest
import torch

from superseg.model.backbones.unet import UNetSettings
from superseg.model.decoders.spformer import SPFormerSettings
from superseg.model.layers import memory
from superseg.model.losses.criterion import LossSettings, set_loss
from superseg.model.segmenter import Segmenter
from superseg.model.settings import InferenceSettings
from superseg.pipeline.data.collate import join_targets, join_voxels, scene_targets
from superseg.pipeline.inference.predictor import Predictor

from .. import oracle
from ..oracle import ARRAYS, error


@pytest.mark.parametrize("batch", [(0,), (1,), (0, 1)])
def test_outputs_match_alone_or_in_a_batch(batch, device):
    network, samples = oracle.network().eval().to(device), [oracle.sample(number) for number in batch]
    with torch.no_grad():
        tokens = network.backbone.encode(join_voxels(samples).to(device))
        proposals = network(tokens)
    masks = proposals.mask_logits(proposals.mask_queries)
    for row, (number, sample) in enumerate(zip(batch, samples)):
        assert np.array_equal(sample.coords[sample.point_voxel], ARRAYS[f"scene{number}/voxel"])
        assert error(tokens.features[row, : sample.tokens], ARRAYS[f"scene{number}/superpoint_features"]) <= 1e-5
        assert error(proposals.class_logits[:, row], ARRAYS[f"scene{number}/class_logits"]) <= 1e-5
        assert error(proposals.scores[:, row, :, None], ARRAYS[f"scene{number}/scores"]) <= 1e-5
        assert error(masks[:, row, :, : sample.tokens], ARRAYS[f"scene{number}/mask_logits"]) <= 1e-5


@pytest.mark.parametrize("number", [0, 1])
def test_instances_match(number, device):
    sample = oracle.sample(number)
    found = Predictor(oracle.network().to(device), oracle.SAMPLER, InferenceSettings(top_k=20))(sample)
    assert np.array_equal(found.labels - 1, ARRAYS[f"scene{number}/predicted_class"])
    assert np.array_equal(found.masks[:, sample.point_token], ARRAYS[f"scene{number}/predicted_mask"])
    assert error(found.confidences, ARRAYS[f"scene{number}/predicted_confidence"]) <= 1e-5


@pytest.mark.parametrize("large", [memory.LARGE, 100], ids=["stored", "recomputed"])
def test_losses_and_gradients_match(large, device, monkeypatch):
    monkeypatch.setattr(memory, "LARGE", large)
    network, samples = oracle.network().to(device), [oracle.sample(0), oracle.sample(1)]
    targets = join_targets([scene_targets(sample) for sample in samples]).to(device)
    losses = set_loss(network(join_voxels(samples).to(device)), targets, LossSettings())
    for ours, theirs in {"classification": "cls", "score": "score", "bce": "mask_bce", "dice": "mask_dice"}.items():
        for value, layer in zip(losses[ours], ("layer_0_", "layer_1_", ""), strict=True):
            assert error(value, ARRAYS[f"loss/{layer}{theirs}_loss"]) <= 1e-4
    assert error(losses["loss"], ARRAYS["loss/loss"]) <= 1e-4

    losses["loss"].backward()
    expected = oracle.converted("gradients")
    assert expected.keys() == dict(network.named_parameters()).keys()
    ours = torch.cat([network.get_parameter(name).grad.cpu().flatten() for name in expected])
    theirs = torch.cat([gradient.flatten() for gradient in expected.values()])
    assert (ours - theirs).norm() / theirs.norm() <= 1e-3


def test_published_size():
    network = Segmenter(UNetSettings(), SPFormerSettings(), 18)
    unused_cross_attention_norms = 6 * 2 * 256
    assert sum(p.numel() for p in network.backbone.parameters()) == 10_960_384
    assert sum(p.numel() for p in network.parameters()) == 17_603_860 - unused_cross_attention_norms
