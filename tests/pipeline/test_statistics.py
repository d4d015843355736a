"""Resampled metrics, intervals and verdicts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.intervals import coverage
from superseg.pipeline.inference.predictions import Prediction
from superseg.pipeline.scoring.metrics import measure, summarise
from superseg.pipeline.scoring.overlaps import measure_overlaps
from superseg.pipeline.settings import Scoring
from superseg.pipeline.tables.sheet import Claim, Effect
from superseg.pipeline.tables.statistics import MIN_ROOMS, RESAMPLES, estimate, scene_weights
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
    weights = scene_weights([list("aabcde")])[:4]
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


def over_rooms(random, deviation=0, rooms=142):
    """How a score moves under each row of `scene_weights`."""
    deviation = max(deviation, 1e-3)
    return np.hstack([0, random.normal(0, deviation, RESAMPLES), random.normal(0, deviation / rooms**0.5, rooms)])


def called(seeds, effect, scene_deviation, trials=1500):
    """The share of simulated runs with each finding. Seeds move a score by 1, and scenes both rows' difference."""
    random, found = np.random.default_rng(seeds), []
    for _ in range(trials):
        shift = random.normal(0, scene_deviation) + over_rooms(random, scene_deviation)
        row, over = random.normal(0, 1, (2, seeds, 1)) + over_rooms(random, 2)
        result = estimate(row + effect + shift, over)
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
    pairs = (
        random.normal(0, 1, (2, 5, 1)) + np.array([[over_rooms(random)], [over_rooms(random)]]) for _ in range(300)
    )
    detectable = np.mean([estimate(*pair).detectable for pair in pairs])
    assert 0.72 < called(5, detectable, 0)["higher"] < 0.88


def test_one_seed_or_few_rooms_gives_no_finding():
    assert called(1, 9, 0.1, trials=3)[""] == 1
    for rooms, informative in ((MIN_ROOMS - 1, MIN_ROOMS - 1), (100, 3)):
        row = 1 + over_rooms(np.random.default_rng(0), 1, rooms)[None]
        row[:, 1 + RESAMPLES + informative :] = 1
        assert estimate(row, 0 * row) == (1, None, None)


def test_each_room_is_left_out_once_and_folds_are_drawn_apart():
    weights = scene_weights([list("aab"), list("cd")])
    assert (weights[1 : 1 + RESAMPLES, 3:].sum(1) == 2).all()
    assert weights[1 + RESAMPLES :].tolist() == [[0, 0, 1, 1, 1], [1, 1, 0, 1, 1], [1, 1, 1, 0, 1], [1, 1, 1, 1, 0]]


def test_intervals_hold_on_overlaps():
    random = np.random.default_rng(0)
    rows = [[random_scene(random) for _ in range(20)] for _ in range(2)]
    shares = coverage(*rows, SCORING, rooms=20, trials=100, swapped=True)
    assert all(held >= 0.93 and given == 1 for held, given in shares.values())


def test_rows_that_share_weights_are_paired_by_seed():
    over = np.array([[50.0], [53], [47]]) + over_rooms(random := np.random.default_rng(0))
    row = over + np.array([[1.0], [1.1], [0.9]]) + over_rooms(random)
    assert estimate(row, over, same_weights=True).margin < 0.3 < 5 < estimate(row, over).margin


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
