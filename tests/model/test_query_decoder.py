"""The whole network from Mask3D to QueryFormer."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

from superseg.model.backbones.pyramid import build_pyramid
from superseg.model.backbones.res16unet import Res16UNetSettings
from superseg.model.losses.criterion import set_loss
from superseg.model.segmenter import Segmenter
from superseg.model.sparse import make_grid
from superseg.pipeline.data.collate import join_targets, join_voxels, scene_targets
from superseg.pipeline.data.feature_cache import encode_view, join_views, read_views, write_views
from superseg.pipeline.data.features import input_channels
from superseg.pipeline.data.transform import Sampler
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.inference.predictor import Predictor

from ..cases import published

RECIPE = published("queryformer")
BACKBONE = Res16UNetSettings(
    stem_width=8, down_widths=[8] * 4, down_blocks=[1] * 4, up_widths=[9, 10, 11, 12], up_blocks=[1] * 4
)
SAMPLER = Sampler(RECIPE.input.model_copy(update={"voxel_size": 0.15}), list(CLASSES))
SWITCHES = [dict(zip(("qim", "cluster_layer", "denoising"), on)) for on in itertools.product((False, True), repeat=3)]
SMALL = {"width": 16, "heads": 2, "hidden": 16, "queries": 6, "seeds": (24, 12), "sampled_keys": (4, 8, 16, 32)}


def network_of(**switches):
    torch.manual_seed(0)
    return Segmenter(BACKBONE, RECIPE.decoder.model_copy(update=SMALL | switches), 18, inputs=3)


def batch_of(scenes, network):
    samples = [SAMPLER(scene) for scene in scenes]
    return network.prepare(join_voxels(samples)), join_targets([scene_targets(sample) for sample in samples])


def test_published_sizes():
    def millions(module):
        return sum(parameter.numel() for parameter in module.parameters()) / 1e6

    mask3d = Segmenter(RECIPE.backbone, RECIPE.decoder.model_copy(update=SWITCHES[0]), 18, input_channels(RECIPE.input))
    assert (millions(mask3d.backbone), millions(mask3d)) == pytest.approx((37.85, 39.62), abs=0.02)
    assert millions(Segmenter(RECIPE.backbone, RECIPE.decoder, 18, 3)) == pytest.approx(41.53, abs=0.01)


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
def test_each_switch_adds_its_own_parts_and_every_weight_learns(switches, scenes):
    network = network_of(**switches)
    voxels, targets = batch_of(scenes[:2], network)
    proposals = network(voxels, targets)
    assert proposals.class_logits.shape == (1 + (8 if switches["cluster_layer"] else 12), 2, 6, 19)
    assert [stage.class_logits.shape[2] for stage in proposals.seed_stages] == [24, 12] * switches["qim"]
    losses = set_loss(proposals, targets, RECIPE.loss, (), network.decoder.losses)
    assert ({"offset", "score", "seeds_2"} <= losses.keys()) == switches["qim"]
    assert ({"contrastive", "denoising"} <= losses.keys()) == switches["denoising"]
    losses["loss"].backward()
    # A shift of all keys changes no softmax, and the offset head's last layer starts at zero and hides the others.
    silent = [
        name for name, weight in network.named_parameters() if not (weight.grad.any() and weight.grad.isfinite().all())
    ]
    assert all(name.endswith("key.bias") or name.startswith("decoder.heads.offset") for name in silent), silent
    assert "decoder.heads.offset.4.weight" not in silent
    assert network.eval()(voxels, targets).denoising is None


@pytest.mark.parametrize("switches", SWITCHES[1::2], ids=str)
def test_no_ground_truth_reaches_a_real_query(switches, scenes):
    network = network_of(**switches)
    voxels, targets = batch_of(scenes[:2], network)
    outputs = []
    for centres in (targets.centres, 3 * torch.randn_like(targets.centres)):
        torch.manual_seed(1)
        outputs.append(network(voxels, replace(targets, centres=centres.requires_grad_())))
    assert not torch.allclose(outputs[0].denoising.class_logits, outputs[1].denoising.class_logits, atol=1e-2)
    real = [{name: value for name, value in vars(out).items() if torch.is_tensor(value)} for out in outputs]
    torch.testing.assert_close(*real, rtol=0, atol=1e-5)
    assert not torch.autograd.grad(outputs[1].embeddings.square().sum(), centres)[0].any()


def test_keys_are_sampled_in_training_only_and_levels_go_from_coarse_to_fine(scenes):
    network, seen = network_of(**SWITCHES[0]), []
    voxels, targets = batch_of(scenes[:1], network)
    for layer in network.decoder.layers:
        layer.register_forward_pre_hook(
            lambda own, given: seen.append((given[3].keys.shape[1], own.project.in_features))
        )
    sizes = [len((voxels.coords // stride).unique(dim=0)) for stride in (16, 8, 4, 2)]
    network(voxels, targets)
    network.eval()(voxels)
    widths = (8, 9, 10, 11)
    assert seen == [*zip(map(min, sizes, SMALL["sampled_keys"]), widths)] * 3 + [*zip(sizes, widths)] * 3


@pytest.mark.parametrize("switches", [SWITCHES[0], SWITCHES[-1]], ids=str)
@torch.no_grad()
def test_a_scene_does_not_depend_on_its_batch(switches, scenes):
    network = network_of(**switches).eval()
    together = network(batch_of(scenes[:2], network)[0])
    for row in range(2):
        alone = network(batch_of([scenes[row]], network)[0])
        torch.testing.assert_close(together.class_logits[:, row], alone.class_logits[:, 0], atol=1e-3, rtol=0)


@torch.no_grad()
def test_levels_average_the_finer_ones(scenes):
    backbone = network_of().backbone
    voxels = batch_of(scenes[:1], network_of())[0]
    pyramid, coords = backbone.encode(voxels), voxels.coords
    values = torch.cat([pyramid.features[0, voxels.voxel_token], voxels.xyz], 1)
    for level in reversed(pyramid.levels):
        coords, parent = (coords // 2).unique(dim=0, return_inverse=True)
        values = torch.stack([values[parent == row].mean(0) for row in range(len(coords))])
        torch.testing.assert_close(torch.cat([level.token_features[0], level.xyz[0]], 1), values)


def test_res16unet_is_the_same_on_spconv(spconv_grid, scenes):
    backbone, results = network_of().backbone.eval(), []
    voxels = batch_of(scenes[:2], network_of())[0]
    for grid_of in (make_grid, spconv_grid):
        pyramid = build_pyramid(backbone.pyramid(voxels.features, grid_of(voxels.coords)), voxels)
        total = pyramid.features.sum() + sum(level.features.square().mean() for level in pyramid.levels)
        results.append([pyramid.features, *map(vars, pyramid.levels), torch.autograd.grad(total, backbone.stem.weight)])
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-4)


@torch.no_grad()
def test_cached_levels_are_the_live_ones(scenes, tmp_path):
    backbone = network_of().backbone.eval()
    write_views(
        tmp_path / "view", [encode_view(backbone, SAMPLER(scene), 4, torch.device("cpu")) for scene in scenes[:2]]
    )
    cached, live = join_views(read_views(tmp_path / "view"))[0], backbone.encode(batch_of(scenes[:2], network_of())[0])
    torch.testing.assert_close(*(vars(p) | {"levels": [*map(vars, p.levels)], "anchors": None} for p in (cached, live)))


@pytest.mark.parametrize("switches", [SWITCHES[0], SWITCHES[-1]], ids=str)
@pytest.mark.parametrize("batch", [["bare"], ["point"], ["few"], ["full"], ["bare", "full", "point"]], ids=str)
def test_odd_scenes_train_and_predict(batch, switches, odd_scenes):
    """No instances, fewer voxels than seeds, and more instances than queries."""
    network = network_of(**switches)
    voxels, targets = batch_of([odd_scenes[name] for name in batch], network)
    assert "full" not in batch or max(targets.counts) > SMALL["queries"]
    loss = set_loss(network(voxels, targets), targets, RECIPE.loss, (), network.decoder.losses)["loss"]
    loss.backward()
    assert loss.isfinite() and all(parameter.grad.isfinite().all() for parameter in network.parameters())
    found = Predictor(network, SAMPLER, RECIPE.inference)(SAMPLER(odd_scenes[batch[-1]]))
    assert np.isfinite(found.confidences).all() and len(found.query_points) == SMALL["queries"]


@pytest.mark.parametrize("switches", [SWITCHES[0], SWITCHES[-1]], ids=str)
def test_the_decoder_runs_in_half_precision_and_hands_float32_to_the_loss(switches, scenes):
    network = network_of(**switches)
    voxels, targets = batch_of(scenes[:2], network)
    pyramid = network.backbone.encode(voxels)
    with torch.autocast("cpu", torch.float16):
        proposals = network(pyramid, targets)
    loss = set_loss(proposals, targets, RECIPE.loss, (), network.decoder.losses)["loss"]
    loss.backward()
    assert loss.dtype == torch.float32 and loss.isfinite()
