"""Resampled metrics, intervals and verdicts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from superseg.pipeline.predictions import Prediction
from superseg.pipeline.scoring.metrics import measure, summarise
from superseg.pipeline.scoring.overlaps import measure_overlaps
from superseg.pipeline.settings import Scoring
from superseg.pipeline.tables.sheet import Claim, Effect
from superseg.pipeline.tables.statistics import estimate, resampling_weights
from superseg.pipeline.tables.verdicts import finding, judge

SCORING = Scoring(classes={1: "a", 2: "b", 3: "c"}, groups={"head": [1, 2]}, min_confidence=0.3)


def random_scene(random):
    token, labels, count = random.integers(0, 24, 2400), random.integers(1, 4, 5), random.integers(0, 12)
    aim = random.integers(0, 5, count)
    masks = (np.arange(24) // 4 == aim[:, None]) ^ (random.random((count, 24)) < 0.06)
    prediction = Prediction(labels[aim], random.random(count), masks)
    overlaps = measure_overlaps(prediction, token, np.where(token < 20, token // 4, -1), labels)
    return overlaps._replace(box_iou=random.random((count, 5)), query_truth=random.integers(-1, 5, 7))


@given(random=st.integers(0, 999).map(np.random.default_rng))
def test_a_resample_scores_as_the_resampled_scenes_do(random):
    scenes = [random_scene(random) for _ in range(6)]
    weights = resampling_weights(list("aabcde"), random)[:4]
    assert (weights[:, 0] == weights[:, 1]).all() and (weights[:, 1:].sum(1) == 5).all()
    resampled = measure(scenes, SCORING, weights)
    for row, counts in enumerate(weights.astype(int)):
        expected = summarise([scene for scene, count in zip(scenes, counts) for _ in range(count)], SCORING)
        assert len(resampled) == 12
        for name, values in resampled.items():
            assert values[row] == pytest.approx(expected[name] or 0, abs=1e-9) or expected[name] is None


def test_pieces_are_painted_by_confidence_and_cut_off():
    truth = np.repeat([0, 1, 2], [100, 300, 100])  # two of class 1, one of class 2
    masks = np.array([truth <= 1, truth == 0, truth == 2, np.arange(500) // 50 == 2])
    prediction = Prediction(np.array([1, 1, 2, 1]), np.array([0.5, 0.9, 0.2, 0.8]), masks)
    scene = measure_overlaps(prediction, np.arange(500), truth, np.array([1, 1, 2]))
    scores, covered = summarise([scene], SCORING), 250 / 300  # The first mask keeps what the better two leave.
    expected = [(2 / 3 + 0) / 2, (1 + 0) / 2, (1 + covered) / 2 / 2, (100 + 300 * covered) / 400 / 2]
    assert [scores[name] / 100 for name in ("mPrec", "mRec", "mCov", "mWCov")] == pytest.approx(expected)
    assert summarise([scene], SCORING.model_copy(update={"min_confidence": 0}))["mRec"] == 100


def called(seeds, effect, scene_deviation, trials=1500):
    """The share of simulated runs with each finding. Seeds move a score by 1, and scenes both rows' difference."""
    random, found = np.random.default_rng(seeds), []
    for _ in range(trials):
        shift = random.normal(0, scene_deviation) + np.append(0, random.normal(0, scene_deviation, 200))
        row, over = random.normal(0, 1, (2, seeds, 1)) + random.normal(0, 2, 201)
        result = estimate(row + effect + shift, over, rooms=142)
        found.append(finding(Effect(row=1, over=0, source=0, metric="mAP", seeds=seeds, **result._asdict())))
    return {name: found.count(name) / trials for name in ("higher", "lower", "unclear", "")}


@pytest.mark.parametrize("scene_deviation", [0, 0.5, 2])
@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_no_effect_seldom_gets_a_direction(seeds, scene_deviation):
    assert called(seeds, 0, scene_deviation)["unclear"] >= 0.93


@pytest.mark.parametrize("scene_deviation", [0, 0.5])
def test_three_seeds_find_four_points(scene_deviation):
    assert called(3, 4, scene_deviation)["higher"] >= 0.8


def test_the_detectable_effect_is_found_about_four_times_in_five():
    random = np.random.default_rng(0)
    detectable = np.mean([estimate(*random.normal(0, 1, (2, 5, 1)) + np.zeros(3), 142).detectable for _ in range(300)])
    assert 0.72 < called(5, detectable, 0)["higher"] < 0.88


def test_one_seed_or_one_room_gives_no_finding():
    assert called(1, 9, 0.1, trials=3)[""] == 1
    assert estimate(np.ones((3, 9)), np.zeros((3, 9)), rooms=1) == (1, None, None)


def test_rows_that_share_weights_are_paired_by_seed():
    over = np.array([[50.0], [53], [47]]) + np.zeros(9)
    row = over + np.array([[1.0], [1.1], [0.9]])
    assert estimate(row, over, 50, same_weights=True).margin < 0.3 < 5 < estimate(row, over, 50).margin


@pytest.mark.parametrize(
    ("claimed", "difference", "margin", "expected"),
    [
        (3.5, 3.2, 1, ("supported", "supported")),
        (3.5, 3.2, 2.5, ("supported", "inconclusive")),
        (3.5, 1.5, 1, ("supported", "contradicted")),
        (3.5, 0.5, 1, ("inconclusive", "contradicted")),
        (0.3, 0.5, 1, ("inconclusive", "inconclusive")),
        (0.3, -2, 1, ("contradicted", "contradicted")),
        (-2, -2, 0.5, ("supported", "supported")),
    ],
)
def test_verdicts(claimed, difference, margin, expected):
    where = {"row": 1, "over": 0, "source": 0, "metric": "mAP"}
    claim = Claim(text="", size=claimed, **where)
    effect = Effect(difference=difference, margin=margin, detectable=0, seeds=3, **where)
    assert (judge(claim, effect, True).direction, judge(claim, effect, True).size) == expected
    assert not judge(claim, effect, False).direction + judge(claim, effect.model_copy(update={"seeds": 1}), True).size
