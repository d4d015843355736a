"""QueryFormer's equations, each against a small case worked out apart from the code."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from superseg.model.batch import Pairs, Pyramid, Targets
from superseg.model.decoders.queryformer.clusters import ClusterAttention, assign_clusters
from superseg.model.decoders.queryformer.decoder import QueryFormerSettings
from superseg.model.decoders.queryformer.denoising import denoising_groups, perturbed_centres
from superseg.model.decoders.queryformer.grouping import regroup
from superseg.model.decoders.queryformer.heads import Heads
from superseg.model.decoders.queryformer.layers import CorrelationAttention
from superseg.model.decoders.queryformer.losses import contrastive_losses, extra_losses, many_to_one
from superseg.model.decoders.queryformer.positions import Fourier, farthest_points
from superseg.model.losses.criterion import set_loss
from superseg.model.losses.matching import matching_costs
from superseg.pipeline.scoring.coverage import query_rates
from superseg.pipeline.scoring.overlaps import Overlaps
from superseg.pipeline.stages.layer_cost import PeakMemory, count_flops

from ..cases import proposals_of, published, targets_of

LOSS = published("queryformer").loss
seeds = st.integers(0, 2**31)


def on_x(*values):
    return [[float(value), 0.0, 0.0] for value in values]


def test_eq_1_and_2_coverage_and_repetition():
    def scene(instances, queries):
        return Overlaps(None, None, np.ones(instances), None, None, query_truth=np.array(queries))

    # 7 instances, of which 3 hold the 6 foreground queries.
    rates = query_rates([scene(4, [0, 0, 0, 2, -1]), scene(3, [0, 0, -1])], np.ones(2))
    assert rates == pytest.approx({"coverage_rate": 3 / 7, "repetition_rate": (6 - 3) / 6})


def test_eq_3_and_4_correlation_attention():
    layer = CorrelationAttention(width=4, seeds=2)
    for linear in layer.children():
        torch.nn.init.eye_(linear.weight)
        torch.nn.init.zeros_(linear.bias)
    seeds_, position = torch.tensor([[[2.0, 0, 0, 0], [1, 1, 0, 0]]]), torch.tensor([[[0.0, 0, 1, 0], [0, 0, 0, 0]]])
    # QKᵀ / √4 = [[2, 1], [1, 1]], so M = [[2, 1, 1, 0], [1, 1, 0, 0]] and MMᵀ / √4 = [[3, 1.5], [1.5, 1]].
    first, second = 1 / (1 + math.exp(-1.5)), 1 / (1 + math.exp(-0.5))
    expected = [[[1 + first, 1, first, 0], [1 + second, 1, second, 0]]]
    torch.testing.assert_close(layer(seeds_, position), torch.tensor(expected))


def test_eq_5_many_to_one():
    targets = targets_of([0], [0, 0, 0], centres=on_x(0, 10, 20))
    proposals = proposals_of([[0]] * 5, anchors=on_x(0.1, 0.59, 0.61, 10.2, 17))
    costs = torch.tensor([[[[1.0, 9, 9], [3, 2, 9], [2, 9, 9], [9, 1, 9], [9, 9, 5]]]])
    pairs = many_to_one(costs, proposals, targets, radius=0.6)
    # Seed 2 is near one centre but cheapest for another; seed 3 is too far; seed 5 is its instance's best.
    assert pairs.instance.where(pairs.valid, -1).tolist() == [[[0, 1, -1, 1, 2]]]


def test_the_cost_is_class_mask_and_distance():
    proposals = proposals_of([[30, -30]], torch.tensor([[0.0, 0, 0]]), centres=[[1.0, 2, 0]])
    costs = matching_costs(proposals, targets_of([0, 1], [0, -1], centres=on_x(0, 1)), LOSS)
    unscored_object = -2 * 1 + 5 * 30 + 2 * (1 - 1 / 3) + 3 * 2
    assert costs.flatten().tolist() == pytest.approx([-2 / 3 + 3 * 3, unscored_object])


def test_eq_6_shift():
    heads, states, anchors = Heads(QueryFormerSettings(width=8), 2), torch.randn(1, 1, 2, 8), torch.randn(1, 1, 2, 3)
    assert torch.equal(heads.guide(states, anchors)[1], anchors)
    heads.offset[-1].bias.data = torch.tensor([1.0, 0, -2])
    proposals = heads(states, anchors, torch.randn(1, 3, 8), torch.ones(1, 3, dtype=torch.bool))
    torch.testing.assert_close(proposals.centres - anchors, torch.tensor([1.0, 0, -2]).expand(1, 1, 2, 3))
    assert torch.equal(heads.guide(states, anchors)[1], proposals.centres)


@pytest.mark.parametrize(
    ("uncovered", "count", "sources", "places"),
    [
        ([50, 51, 60], 5, [1, 2, -1, -1, -1], [101, 102, 50, 60, 51]),
        ([50], 4, [1, 2, 3, -1], [101, 102, 103, 50]),
        ([], 4, [1, 2, 3, 0], [101, 102, 103, 100]),
        ([50], 1, [1], [101]),
    ],
)
def test_eq_7_nms_and_refill(uncovered, count, sources, places):
    masks = [
        [1, 1, 1, 1, -1, -1],  # IoU 0.8 with the next, which ranks higher by class × IoU
        [1, 1, 1, 1, 1, -1],
        [1, 1, 1, 0, 0, 0],  # IoU 0.6, since a logit of 0 is outside
        [-1] * 6,  # empty, however confident
        [1, 1, 1, -1, -1, -1],  # repeats the third
    ]
    class_logits = torch.tensor([[0.9, 0.05, 0.05], [0.1, 0.6, 0.3], *[[0.5, 0.25, 0.25]] * 3]).log()
    proposals = proposals_of(masks, class_logits, scores=[0.4, 0.7, 0.5, 1, 0.1], centres=on_x(*range(100, 105)))
    xyz, tokens = torch.tensor([on_x(0, *uncovered)]), torch.tensor([[0] + [5] * len(uncovered)])
    source, position = regroup(proposals, Pyramid(None, None, xyz, tokens, tokens >= 0, ()), count, max_iou=0.7)
    assert (source[0].tolist(), position[0, :, 0].tolist()) == (sources, places)


def test_eq_8_each_group_divides_the_voxels():
    logits = torch.tensor([[[1.0, 2, 9, 5], [3, -1, -9, 5]]])
    assert assign_clusters(logits, torch.ones(1, 4).bool(), [4]).tolist() == [[[2, 3]]]
    assert assign_clusters(logits, torch.tensor([[True, True, True, False]]), [2, 2]).tolist() == [[[1, 0], [2, 2]]]


@given(
    seed=seeds, keys=st.integers(1, 40), groups=st.sampled_from([[1], [7], [5, 2, 2]]), scale=st.sampled_from([1, 30])
)
def test_eq_8_attention_over_clusters_equals_the_dense_masked_form(seed, keys, groups, scale):
    torch.manual_seed(seed)
    attention, count = ClusterAttention(8, 2).double(), sum(groups)
    inputs = [(scale * torch.randn(2, n, 8, dtype=torch.float64)).requires_grad_() for n in (count, keys, keys)]
    valid, present = torch.arange(keys) < torch.tensor([[keys], [1 + keys // 2]]), torch.ones(2, count).bool()
    owner = assign_clusters(torch.randn(2, keys, count), present, groups)
    own = (owner[:, None] == torch.arange(count)[:, None, None]).any(2) & valid[:, None]
    dense = attention(*inputs, own | (valid[:, None] & ~own.any(2, keepdim=True)))
    projected = attention.query(inputs[0]), attention.key(inputs[1]), attention.value(inputs[2])
    found = attention.over_clusters(*projected, owner, valid, present)
    results = [[out, *torch.autograd.grad(out.sum(), inputs)] for out in (found, dense)]
    torch.testing.assert_close(*results, rtol=2e-3, atol=2e-3 * scale)
    with torch.no_grad():
        found = attention.over_clusters(*projected, owner, valid, present)
    torch.testing.assert_close(found, dense, rtol=2e-3, atol=2e-3 * scale)


def test_attention_over_clusters_does_not_grow_with_the_queries():
    attention, keys = ClusterAttention(16, 2), torch.randn(1, 4000, 16)
    valid = torch.ones(1, 4000).bool()

    @torch.no_grad()
    def clustered(count):
        queries, owner = torch.randn(1, count, 16), torch.arange(4000).view(1, 1, -1) % count

        def attend():
            projected = attention.query(queries), attention.key(keys), attention.value(keys)
            return attention.over_clusters(*projected, owner, valid, valid[:, :count])

        return count_flops(attend)

    assert clustered(100) < 1.03 * clustered(10)
    assert count_flops(lambda: attention(keys[:, :100], keys, keys)) > 5 * clustered(100)


def test_peak_memory_counts_live_tensors_but_no_views():
    start = torch.zeros(1000)
    with PeakMemory() as memory:
        (start + 1).view(10, 100).add_(1).exp().sum()
    assert memory.peak == 8000 and memory.live == 0


def test_eq_9_perturbed_centres():
    targets = targets_of([0], [0, 0], centres=on_x(1, 5))
    drawn = perturbed_centres(targets, copies=2000, deviation=0.05).view(2000, 2, 3)
    torch.testing.assert_close(drawn.mean(0), targets.centres[0], atol=0.005, rtol=0)
    torch.testing.assert_close(drawn.std(0), torch.full((2, 3), 0.05), atol=0.003, rtol=0)


def test_denoising_groups_see_real_queries_and_themselves_only():
    targets = Targets(None, torch.zeros(1, 2), None, None, torch.tensor([[True, False]]), counts=(1,))
    visible = denoising_groups(targets, queries=1, copies=2).visible[0].int().tolist()
    assert visible == [[1, 0, 0, 0, 0], *[[1, 1, 0, 0, 0]] * 2, *[[1, 0, 0, 1, 0]] * 2]


def test_eq_10_contrastive_loss():
    real = torch.tensor([[[[3.0, 0], [0, 2], [-1, 0]]]])
    perturbed = torch.tensor([[[[0.0, 5], [1, 0], [4, 0], [1, 0]]]])  # two copies of two instances
    pairs = Pairs(*torch.tensor([[[[0, 1]]], [[[1, 0]]]]), torch.ones(1, 1, 2).bool())
    along_x, along_y = math.exp(2) + 1 + math.exp(-2), 1 + math.exp(2) + 1
    expected = [-math.log(math.exp(2) / along_x), -(math.log(math.exp(2) / along_y) + math.log(1 / along_x)) / 2]
    assert contrastive_losses(real, perturbed, pairs, 2, 0.5).flatten().tolist() == pytest.approx(expected)


@pytest.fixture
def one_pair():
    """A query that predicts three of four tokens where two are true, an unmatched one, and Eq. 13 for the first."""
    class_logits = torch.tensor([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]]).log()
    places = {
        "centres": [[1.0, 2, 3], [9, 9, 9]],
        "anchors": [[1.0, 2, 3], [9, 9, 9]],
        "embeddings": [[1.0, 0], [0, 1]],
    }
    proposals = proposals_of([[30, 30, 30, -30], [-30, -30, 30, 30]], class_logits, scores=[0.8, 0.5], **places)
    terms = {"dice": 1 - 5 / 6, "bce": 30 / 4, "offset": 0.5, "score": -(2 / 3 * math.log(0.8) + 1 / 3 * math.log(0.2))}
    matched = 2 * terms["dice"] + 5 * terms["bce"] + 3 * terms["offset"] + 2 * terms["score"]
    return proposals, targets_of([0, 0, -1, -1], [0], centres=[[1.2, 2, 2.7]]), terms, matched


def test_eq_11_to_13_losses(one_pair):
    proposals, targets, terms, matched = one_pair
    losses, classification = set_loss(proposals, targets, LOSS), -(math.log(0.5) + 0.1 * math.log(0.8)) / 1.1
    assert {name: losses[name].item() for name in terms} == pytest.approx(terms, rel=1e-5)
    assert losses["loss"].item() == pytest.approx(matched + 2 * classification)


def test_eq_14_adds_the_contrast_the_perturbed_centres_and_the_seeds(one_pair):
    proposals, targets, _, matched = one_pair
    plain = set_loss(proposals, targets, LOSS)["loss"].item()
    extended = replace(proposals, seed_stages=(proposals,), denoising=proposals.part(queries=slice(1)))
    full = set_loss(extended, targets, LOSS, (), extra_losses)
    contrast = math.log(1 + math.exp(-2))
    assert full["contrastive"].item() == pytest.approx(contrast)
    assert full["loss"].item() == pytest.approx(plain + 2 * contrast + (matched - 2 * math.log(0.5)) + plain)


def test_mask_terms_add_up_over_scenes_and_unscored_objects_have_no_class_loss():
    proposals, targets = proposals_of([[1, -1]], torch.tensor([[0.0, 1, 2]])), targets_of([0, -1], [1])
    twice = {k: v.repeat_interleave(2, int(v.ndim == 4)) for k, v in vars(proposals).items() if torch.is_tensor(v)}
    both = Targets(*(v.repeat_interleave(2, 0) for v in list(vars(targets).values())[:-1]), (1, 1))
    one, two = set_loss(proposals, targets, LOSS), set_loss(replace(proposals, **twice), both, LOSS)
    assert [(two[name] / one[name]).item() for name in ("bce", "dice", "classification")] == pytest.approx([2, 2, 1])
    unscored = set_loss(proposals, targets_of([0, -1], [-1]), LOSS)
    assert unscored["classification"] == 0 and unscored["bce"] == one["bce"]


@given(seed=seeds, points=st.integers(1, 80), count=st.integers(1, 12))
def test_farthest_points(seed, points, count):
    torch.manual_seed(seed)
    xyz = torch.randn(points, 3)
    expected = xyz[:1]
    while len(expected) < count:
        farthest = (xyz[:, None] - expected).norm(dim=2).amin(1).argmax()
        expected = torch.cat([expected, xyz[farthest][None]])
    assert np.array_equal(farthest_points(xyz.numpy(), count), expected)


def test_fourier_positions_are_scaled_to_the_scene():
    fourier, xyz = Fourier(2), torch.tensor([[[2.0, 0, 0], [3, 1, 1], [6, 2, 2], [99, 99, 99]]])
    fourier.frequencies = torch.tensor([[1.0], [0], [0]])
    codes = fourier.within(xyz, torch.tensor([[True, True, True, False]]))(xyz[:, :3])
    torch.testing.assert_close(codes, torch.tensor([[[0.0, 1], [1, 0], [0, 1]]]))
