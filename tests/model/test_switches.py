"""Each ablation switch changes what it claims to."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from superseg.model.backbones.unet import UNetSettings
from superseg.model.batch import Targets, Tokens
from superseg.model.decoders.spformer import SPFormerDecoder, SPFormerSettings
from superseg.model.layers.transformer import foreground
from superseg.model.losses.criterion import LossSettings, set_loss
from superseg.model.segmenter import Segmenter
from superseg.model.settings import InferenceSettings
from superseg.pipeline.data.collate import join_targets, join_voxels, scene_targets
from superseg.pipeline.data.transform import Sampler
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.inference.predictor import Predictor
from superseg.pipeline.settings import AugmentationSettings, InputSettings

SMALL = {"layers": 2, "queries": 5, "width": 16, "heads": 2, "hidden": 16}
COARSE = InputSettings(voxel_size=0.2)
TARGETS = Targets(
    torch.arange(18).view(2, 1, 9) % 3 - 1 == torch.arange(2)[:, None],
    torch.tensor([[0, 1]] * 2),
    torch.rand(2, 2, 6),
    None,
    torch.ones(2, 2).bool(),
    (2, 2),
)


def decoder(**changes):
    torch.manual_seed(0)
    return SPFormerDecoder(SPFormerSettings(**SMALL | changes), 4, 3)


@pytest.fixture
def tokens():
    return Tokens(torch.randn(2, 9, 4), torch.ones(2, 9, dtype=torch.bool))


def calls(network, tokens):
    """The first layer's attention calls, in order, with their arguments."""
    seen = {}
    for name in ("cross_attention", "self_attention"):
        module = network.layers[0].get_submodule(name)
        module.register_forward_pre_hook(lambda _, arguments, name=name: seen.update({name: arguments}))
    return network(tokens), seen


def test_layers_and_queries(tokens):
    assert decoder(layers=3, queries=7)(tokens).class_logits.shape == (4, 2, 7, 4)


def test_layer_order(tokens):
    assert list(calls(decoder(), tokens)[1]) == ["cross_attention", "self_attention"]
    assert list(calls(decoder(cross_attention_first=False), tokens)[1]) == ["self_attention", "cross_attention"]


def test_attention_mask(tokens):
    proposals, seen = calls(decoder(), tokens)
    allowed = seen["cross_attention"][3]
    assert not allowed.all()
    assert torch.equal(allowed, foreground(proposals.mask_logits(proposals.mask_queries)[0], tokens.valid))
    assert calls(decoder(attention_mask=False), tokens)[1]["cross_attention"][3].all()


def test_a_fully_blocked_query_sees_its_whole_scene_and_no_padding():
    logits, valid = torch.tensor([[[-1.0, -1, 5], [-1, 0, 5]]]), torch.tensor([[True, True, False]])
    assert foreground(logits, valid).tolist() == [[[True, True, False], [False, True, False]]]


def test_position_encoding_joins_queries_and_keys_but_not_values(tokens):
    network = decoder(position_encoding=True)
    seen = calls(network, tokens)[1]
    torch.testing.assert_close(seen["cross_attention"][0][0], network.queries + network.position)
    queries, keys, values = seen["self_attention"]
    torch.testing.assert_close((queries - values)[0], network.position)
    assert keys is queries and decoder().position is None


def test_iterative_prediction(tokens):
    for iterative, expected in ((True, [True] * 3), (False, [False, False, True])):
        proposals = decoder()(tokens)
        loss = set_loss(proposals, TARGETS, LossSettings(iterative_prediction=iterative))["loss"]
        assert torch.autograd.grad(loss, proposals.class_logits)[0].flatten(1).any(1).tolist() == expected


def test_score_branch(tokens):
    assert "score" in set_loss(decoder()(tokens), TARGETS, LossSettings())
    assert "score" not in set_loss(decoder(score_branch=False)(tokens), TARGETS, LossSettings())


def test_box_matching_trains_a_box_head(tokens):
    network = decoder(matching="box")
    set_loss(network(tokens), TARGETS, LossSettings())["loss"].backward()
    assert network.box_head[0].weight.grad.any() and decoder().box_head is None


@pytest.mark.parametrize("enabled", [{"focal"}, {"bce"}, {"dice"}, {"dice", "focal"}, {"dice", "bce"}])
def test_mask_losses(enabled, tokens):
    settings = LossSettings(**{name: name in enabled for name in ("dice", "focal", "bce")})
    assert set_loss(decoder()(tokens), TARGETS, settings).keys() == enabled | {"loss", "score", "classification"}


def test_only_the_last_dice_is_summed_over_the_batch(tokens):
    code, paper = (set_loss(decoder()(tokens), TARGETS, LossSettings(sum_last_dice=s)) for s in (True, False))
    assert (code["dice"] / paper["dice"]).tolist() == [1, 1, 2]


def test_the_papers_architecture_is_settings(tokens):
    paper = decoder(cross_attention_norm=True, projection_norm=False, mask_query_norm=False, score_sigmoid=True)
    proposals = paper(tokens)
    assert len(paper.memory) == 1 and isinstance(paper.layers[0].cross_norm, torch.nn.LayerNorm)
    assert torch.equal(proposals.mask_queries[0, 0], paper.queries)
    assert ((proposals.scores > 0) & (proposals.scores < 1)).all()


def test_without_pooling_masks_are_over_voxels_and_superpoints_play_no_part(scenes):
    network = Segmenter(UNetSettings(widths=(8,)), SPFormerSettings(**SMALL, score_branch=False), 18)
    network.decoder.mask_features[2].bias.data.zero_()
    network.decoder.queries.data[1] = -network.decoder.queries.data[0]  # One of the two masks then has points.
    scrambled = replace(scenes[0], superpoint=np.arange(len(scenes[0].xyz)) % 7)
    for pooling in (True, False):
        predict = Predictor(network, Sampler(COARSE, list(CLASSES), pooling), InferenceSettings())
        sample = predict.sampler(scenes[0])
        masks = predict(sample).masks
        assert len(masks) and masks.shape[1] == (scenes[0].superpoint.max() + 1 if pooling else len(sample.coords))
        assert np.array_equal(masks, predict(predict.sampler(scrambled)).masks) != pooling


@pytest.mark.parametrize("matching", ["mask", "box"])
@pytest.mark.parametrize("batch", [["bare"], ["point"], ["bare", "full", "point"]])
def test_odd_scenes_train_and_predict(batch, matching, odd_scenes):
    """No instances, a single point, and more instances than queries."""
    sampler = Sampler(COARSE, list(CLASSES), True, AugmentationSettings())
    samples = [sampler(odd_scenes[name], (0,)) for name in batch]
    network = Segmenter(UNetSettings(widths=(8, 8)), SPFormerSettings(**SMALL, matching=matching), 18)
    targets = join_targets([scene_targets(sample) for sample in samples])
    set_loss(network(join_voxels(samples)), targets, LossSettings())["loss"].backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
    assert np.isfinite(Predictor(network, sampler, InferenceSettings())(samples[-1]).confidences).all()
