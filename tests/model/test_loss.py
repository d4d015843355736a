"""Matching, losses and instance selection, on cases small enough to work out directly."""

import itertools
import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from superseg.model.losses.criterion import LossSettings, set_loss
from superseg.model.losses.distances import box_distances
from superseg.model.losses.matching import matching_costs, one_to_one
from superseg.model.postprocess import final_candidates, select_instances
from superseg.model.settings import InferenceSettings

from ..cases import proposals_of, targets_of


@given(seed=st.integers(0, 999), weights=st.tuples(*[st.sampled_from([0.0, 0.5, 3.0])] * 3))
def test_costs_follow_their_weights_and_the_loss_uses_the_same_terms(seed, weights):
    torch.manual_seed(seed)
    settings = LossSettings(classification=weights[0], bce=weights[1], focal=weights[2], dice=2)
    logits, class_logits, owners, classes = 3 * torch.randn(4, 7), torch.randn(4, 3), [0, 0, 1, -1, 1, 1, -1], [1, 0, 1]
    proposals, targets = proposals_of(logits, class_logits), targets_of(owners, classes)
    costs = matching_costs(proposals, targets, settings)[0, 0]
    mask_terms = torch.zeros(4, 3)
    for query, instance in itertools.product(range(4), range(3)):  # The last instance has an empty mask.
        truth, p = (torch.tensor(owners) == instance).float(), logits[query].sigmoid()
        entropy = F.binary_cross_entropy_with_logits(logits[query], truth, reduction="none")
        focal = torch.where(truth > 0, 0.25 * (1 - p) ** 2, 0.75 * p**2) * entropy
        dice = 1 - (2 * p @ truth + 1) / (p.sum() + truth.sum() + 1)
        mask_terms[query, instance] = weights[1] * entropy.mean() + weights[2] * focal.mean() + 2 * dice
    torch.testing.assert_close(costs, mask_terms - weights[0] * class_logits.softmax(1)[:, classes])

    best = min(itertools.permutations(range(4), 3), key=lambda queries: costs[queries, range(3)].sum())
    losses = set_loss(proposals, targets, settings)
    expected = mask_terms[best, range(3)].mean() + weights[0] * losses["classification"][0]
    torch.testing.assert_close(losses["loss"], expected)


def test_each_scene_is_matched_apart_and_padding_never():
    costs = torch.tensor([[[[1.0, 2, -9], [0, 5, -9]], [[3, -9, -9], [1, -9, -9]], [[0, 0, 0], [0, 0, 0]]]])
    pairs = one_to_one(costs, (2, 1, 0))
    assert pairs.valid.tolist() == [[[True, True], [True, False], [False, False]]]
    assert (pairs.query[pairs.valid].tolist(), pairs.instance[pairs.valid].tolist()) == ([0, 1, 1], [1, 0, 0])


@pytest.mark.parametrize(("mask", "expected"), [([9, -9, -9, -9], 0), ([9, 9, 9, -9], (0.9 - 2 / 3) ** 2)])
def test_the_score_is_learned_only_above_an_iou_of_one_half(mask, expected):
    losses = set_loss(proposals_of([mask], scores=[0.9]), targets_of([0, 0, -1, -1], [0]), LossSettings())
    assert losses["score"].item() == pytest.approx(expected, abs=1e-6)


def test_the_papers_formulas_are_settings():
    proposals, targets = proposals_of([[30, 30, 30], [-30] * 3], scores=[1.0, 0]), targets_of([0, 0, -1], [0])
    paper = LossSettings(no_object=1, dice_numerator_offset=2, score_error="absolute")
    assert set_loss(proposals, targets, LossSettings())["dice"].item() == pytest.approx(1 - 5 / 6)
    losses = set_loss(proposals, targets, paper)
    assert losses["dice"].item() == pytest.approx(0, abs=1e-6)
    assert losses["score"].item() == pytest.approx(1 / 3)
    assert losses["classification"].item() == pytest.approx(math.log(3))


def test_box_distances():
    cube = torch.tensor([0.0, 0, 0, 1, 1, 1])
    others = torch.stack([cube, cube + torch.tensor([0.5, 0, 0] * 2), cube + torch.tensor([2, 0, 0, 3, 0, 0])])
    found = box_distances(others, cube)
    assert found["box_l1"].tolist() == pytest.approx([0, 0.5, 2.5 + 1])
    assert found["box_giou"].tolist() == pytest.approx([0, 1 - 1 / 3, 1 + 1 / 4])


def test_box_matching_ignores_masks_but_still_trains_them():
    near, far = [0.0, 0, 0, 1, 1, 1], [5.0, 5, 5, 6, 6, 6]
    masks, targets = [[9, -9], [-9, 9]], targets_of([0, -1], [0], [near])
    by_mask = set_loss(proposals_of(masks), targets, LossSettings())
    by_box = set_loss(proposals_of(masks, boxes=[far, near]), targets, LossSettings())
    assert by_mask["bce"] < 0.01 and "box_l1" not in by_mask
    assert by_box["bce"] > 8 and by_box["box_l1"] == 0


def test_instances_need_over_100_points_and_a_positive_confidence():
    logits = torch.tensor([[9.0, 0, 0]] * 3)
    proposals = proposals_of([[9, -9], [-9, 9], [9, 9]], logits, scores=[0.9, 0.8, -0.1])

    def select(settings):
        return select_instances(final_candidates(proposals, settings), torch.tensor([100, 101]), settings)

    found = select(InferenceSettings(one_class_per_query=True))
    assert found.masks.tolist() == [[False, True]]
    assert found.confidences.item() == pytest.approx(0.8, abs=1e-3)
    rooted = select(InferenceSettings(cube_root=True))
    assert rooted.classes.tolist() == [0, 1]
    assert rooted.confidences[0].item() == pytest.approx(0.8 ** (1 / 3), abs=1e-3)


def test_mask3d_weighs_a_masks_mean_by_points_and_can_keep_as_many_as_there_are_masks():
    settings = InferenceSettings(top_k=None, min_points=1, mask_score_over="points")
    candidates = final_candidates(proposals_of([[30, math.log(3), -1]], torch.tensor([[30.0, 0, 0]])), settings)
    found = select_instances(candidates, torch.tensor([1, 3, 9]), settings)
    assert found.confidences.tolist() == pytest.approx([(1 + 3 * 0.75) / 4])
