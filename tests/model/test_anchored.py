"""Our own recipe: its decoder, its matching, and the merging of repeated masks."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from superseg.model.batch import Proposals
from superseg.model.decoders.anchored import _closeness, _powers
from superseg.model.postprocess import Candidates, mean_candidates, merge_repeats
from superseg.model.settings import InferenceSettings
from superseg.pipeline.data.collate import join_voxels
from superseg.pipeline.data.transform import Sampler
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.stages.train import Training, build_task
from superseg.pipeline.training.trainer import Trainer
from superseg.workflow.config import Preset
from superseg.workflow.schema.recipes import Recipes

SMALL = {
    "input.voxel_size": 0.2,
    "backbone.widths": [16, 16],
    "decoder": {"width": 32, "queries": 24},
    "training.epochs": 30,
}


@pytest.fixture
def training():
    return Training.of(Recipes(Preset(), SMALL).resolve("rooms", "varied", {}, "").ours, list(CLASSES))


def test_closeness_is_minus_a_weighted_squared_distance():
    a, b, weights = torch.randn(5, 3), torch.randn(7, 3), torch.rand(5, 2)
    expected = -((a[:, None] - b).square() * weights[:, None, [0, 0, 1]]).sum(-1)
    torch.testing.assert_close(_closeness(a, weights) @ _powers(b).T, expected)


@torch.no_grad()
def test_proposals_do_not_depend_on_where_the_scene_stands(training, scenes):
    network, voxels = training.network().eval(), join_voxels([Sampler(training.input, list(CLASSES))(scenes[0])])
    here, there = (
        network(network.prepare(replace(voxels, xyz=voxels.xyz + torch.tensor(shift))))
        for shift in ([0, 0, 0], [4, -3, 2])
    )
    torch.testing.assert_close(here.class_logits, there.class_logits, atol=5e-3, rtol=0)
    torch.testing.assert_close(*(own.mask_logits(own.mask_queries) for own in (here, there)), atol=2e-2, rtol=1e-2)


def test_each_query_learns_the_object_that_it_was_drawn_from(training, split):
    task = build_task(training, network := training.network(), split, None)
    voxels, targets = task.load(0, [0, 1])
    proposals = network.train()(voxels, targets)
    pairs, drawn = training.loss.match(proposals, targets), proposals.tokens[0]
    for scene in range(2):
        masks, held = targets.token_masks[scene][:, drawn[scene]], pairs.valid[0, scene]
        assert torch.equal(held, masks.any(0)) and 0.3 < held.float().mean() < 0.9
        assert masks[pairs.instance[0, scene], torch.arange(len(held))][held].all()


def test_the_anchored_decoder_learns(training, split, device):
    trainer = Trainer(build_task(training, training.network(), split, None), device)
    dice = [losses["dice"][-1].item() for losses in trainer.train(map(trainer.order, range(trainer.steps)))]
    assert np.mean(dice[-10:]) < 0.7 * np.mean(dice[:5])


def test_repeats_merge_into_their_weighted_mean():
    logits = torch.tensor([[4.0, 4, 0, 0], [2, 2, 2, 0], [0, 0, 3, 3], [1, 1, 0, 0]])
    ranking = torch.tensor([[0.8, 0.1], [0.4, 0.2], [0.1, 0.5], [0.001, 0]])
    merged = merge_repeats(Candidates(ranking, logits), torch.tensor([5, 5, 1, 5]), 0.5)
    torch.testing.assert_close(merged.logits, torch.tensor([[3.6, 3.6, 0, 0], [0, 0, 3, 3]]))
    torch.testing.assert_close(merged.ranking, torch.tensor([[0.72, 0.12], [0.1, 0.5]]))


def test_turns_average_the_queries_of_one_token():
    def turn(tokens, logits):
        return Proposals(
            class_logits=torch.zeros(1, 1, 2, 2),
            mask_queries=torch.tensor(logits)[None, None],
            mask_features=torch.eye(3)[None],
            valid=torch.ones(1, 3, dtype=torch.bool),
            scores=torch.ones(1, 1, 2),
            tokens=torch.tensor(tokens)[None, None],
        )

    turns = [turn([2, 0], [[1.0, -1, 4], [2, 2, -2]]), turn([1, 2], [[0.0, 5, 0], [-3, 3, 2]])]
    ranking, logits = mean_candidates(turns, InferenceSettings())
    assert logits.tolist() == [[2, 2, 0], [0, 5, 0], [0, 1, 3]] and ranking.tolist() == [[0.5]] * 3
