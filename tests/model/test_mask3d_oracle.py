"""Mask3D against the released code, from raw points, with masks over segments and over voxels."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from superseg.model.decoders.queryformer.positions import farthest_cells
from superseg.model.losses.criterion import set_loss
from superseg.model.sparse import make_grid
from superseg.pipeline.checkpoints.mask3d import our_layout
from superseg.pipeline.data.collate import join_targets, join_voxels, scene_targets
from superseg.pipeline.inference.predictor import Predictor

from .. import mask3d_oracle as oracle
from ..mask3d_oracle import ARRAYS, RECIPE
from ..oracle import error

MODES = ["segments", "voxels"]


def in_file_order(sample):
    return np.argsort(sample.voxel_point)


@pytest.mark.parametrize("number", [0, 1])
def test_voxels_and_targets_match(number):
    for mode in MODES:
        sample = oracle.sampler(mode)(oracle.scene(number))
        order, targets = in_file_order(sample), scene_targets(sample)
        theirs = {key.partition("/")[2]: array for key, array in ARRAYS.items() if key.startswith(f"scene{number}/")}
        assert np.array_equal(sample.cells[order], theirs["voxel_coords"])
        assert np.array_equal(sample.voxel_point[order], theirs["voxel_point"])
        assert np.array_equal(np.argsort(order)[sample.point_voxel], theirs["point_voxel"])
        assert error(sample.features[order], theirs["voxel_colour"]) <= 1e-5
        assert np.array_equal(targets.classes.where(targets.classes >= 0, 253), theirs["target_class"])
        if mode == "segments":
            assert np.array_equal(sample.point_token[theirs["voxel_point"]], theirs["voxel_segment"])
        masks = targets.token_masks if mode == "segments" else targets.token_masks[:, order]
        assert np.array_equal(masks, theirs[f"target_{mode}"])


@torch.no_grad()
@pytest.mark.parametrize("mode", MODES)
def test_mask3d_features_and_all_outputs_match(mode, device):
    network = oracle.network(mode).to(device).eval()
    for number in (0, 1):
        sample = oracle.sampler(mode)(scene := oracle.scene(number))
        voxels = network.prepare(join_voxels([sample])).to(device)
        levels = network.backbone.pyramid(voxels.features, make_grid(voxels.coords, voxels.extent))
        for stride, (features, grid) in zip((16, 8, 4, 2, 1), levels):
            order = np.lexsort(grid.coords.cpu().numpy().T[::-1]) if stride > 1 else in_file_order(sample)
            assert error(features.cpu()[order], ARRAYS[f"scene{number}/stride{stride}/features"]) <= 1e-5
        assert (
            error(voxels.anchors[0].cpu() + torch.from_numpy(scene.xyz.mean(0)), ARRAYS[f"scene{number}/query_xyz"])
            <= 1e-5
        )
        proposals = network(voxels)
        masks = proposals.mask_logits(proposals.mask_queries)[:, 0].cpu()
        masks = masks if mode == "segments" else masks[..., in_file_order(sample)]
        assert error(proposals.class_logits[:, 0], ARRAYS[f"{mode}/scene{number}/class_logits"]) <= 1e-5
        assert error(masks, ARRAYS[f"{mode}/scene{number}/mask_logits"]) <= 1e-5


@pytest.mark.parametrize("mode", MODES)
def test_mask3d_instances_match_with_and_without_dbscan(mode, device):
    settings = RECIPE.inference.model_copy(update={"top_k": 35 if mode == "segments" else None})
    for name, eps in (("predicted", None), ("dbscan", oracle.EPS)):
        predictor = Predictor(oracle.network(mode).to(device), oracle.sampler(mode), settings, eps)
        for number in (0, 1):
            prediction = predictor(predictor.sampler(oracle.scene(number)))
            oracle.assert_instances(prediction, number, f"{mode}/scene{number}/{name}")


@pytest.mark.parametrize("mode", MODES)
def test_mask3d_losses_gradients_and_statistics_match(mode, device):
    network = oracle.network(mode).to(device).train()
    samples = [oracle.sampler(mode)(oracle.scene(number)) for number in (0, 1)]
    targets = join_targets([scene_targets(sample) for sample in samples]).to(device)
    losses = set_loss(network(network.prepare(join_voxels(samples)).to(device)), targets, RECIPE.loss)
    for ours, theirs in {"classification": "ce", "bce": "mask", "dice": "dice", "loss": "loss"}.items():
        assert error(losses[ours], ARRAYS[f"{mode}/loss/{theirs}"]) <= 1e-4
    losses["loss"].backward()
    expected, weights = our_layout(oracle.released(f"{mode}/gradients/")), dict(network.named_parameters())
    ours = torch.cat([weights[name].grad.flatten().cpu() for name in expected])
    theirs = torch.cat([gradient.flatten() for gradient in expected.values()])
    assert (ours - theirs).norm() <= 1e-3 * theirs.norm()
    for name, statistic in our_layout(oracle.released("statistics/")).items():
        assert error(network.get_buffer(name), statistic.numpy()) <= 1e-5


@given(seed=st.integers(0, 2**32 - 1), voxels=st.sampled_from([1, 2, 5, 70, 1500]), count=st.integers(1, 12))
def test_farthest_cells_break_ties_as_a_block_of_threads_does(seed, voxels, count):
    random = np.random.default_rng(seed)
    side = round(voxels ** (1 / 3)) + 1
    cells = np.stack(np.unravel_index(random.permutation(side**3)[:voxels], [side] * 3), 1) - random.integers(2, size=3)
    threads, nearest, chosen = min(512, 2 ** int(np.log2(voxels))), np.full(voxels, np.inf), [0]
    while len(chosen) < count:
        nearest = np.minimum(nearest, ((cells - cells[chosen[-1]]) ** 2).sum(1))
        seen = np.where(cells.any(1), nearest, -1)
        best = [thread + threads * seen[thread::threads].argmax() for thread in range(threads)]
        while len(best) > 1:
            half = len(best) // 2
            best = [high if seen[high] > seen[low] else low for low, high in zip(best[:half], best[half:])]
        chosen.append(best[0])
        if seen.max() <= 0:  # Every cell is taken, and any may be repeated.
            chosen.pop()
            break
    shuffled = random.permutation(voxels)
    found = shuffled[farthest_cells(np.c_[cells, np.arange(voxels)][shuffled], count)]
    assert found[: len(chosen)].tolist() == chosen
