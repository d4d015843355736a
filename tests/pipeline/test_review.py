"""A prediction beside its truth."""

import re

import numpy as np
import orjson
from hypothesis import given
from hypothesis import strategies as st

from superseg.pipeline.data.scene import Scene
from superseg.pipeline.inference.palette import instance_colours
from superseg.pipeline.inference.predictions import Prediction
from superseg.pipeline.inference.review import Review
from superseg.pipeline.viewer.page import page

CLASSES = {5: "chair", 7: "table"}


def scene_of(labels, instances):
    """Each pair is a superpoint of 150 points."""
    superpoint = np.arange(len(labels)).repeat(150)
    xyz = np.random.default_rng(0).random((len(superpoint), 3)) + superpoint[:, None]
    return Scene(
        xyz, np.zeros(xyz.shape, np.uint8), superpoint, np.array(labels)[superpoint], np.array(instances)[superpoint]
    )


def prediction_of(scene, *masks):
    held = np.array([np.isin(np.unique(scene.superpoint), own) for _, own in masks], bool).reshape(
        len(masks), scene.superpoint.max() + 1
    )
    return Prediction(np.array([label for label, _ in masks], int), np.linspace(0.9, 0.5, len(masks)), held)


@given(st.integers(1, 9).flatmap(lambda count: st.permutations(range(count))))
def test_a_perfect_prediction_has_the_truths_colours_in_any_order(order):
    scene = scene_of([5] * len(order) + [1], [*range(1, len(order) + 1), 0])
    review = Review(scene, prediction_of(scene, *[(5, [own]) for own in (*order, *order)]), CLASSES)
    assert (review.mask_colours() == instance_colours(review.truth)).all()
    assert set(review.outcomes) == {"found"} and (review.errors()[1] < 0).all() and not review.is_false.any()


def test_each_kind_of_error_is_named():
    scene = scene_of([5, 5, 5, 7, 7, 7, 1], [1, 2, 3, 4, 4, 5, 0])
    found = prediction_of(scene, (7, [0]), (5, [1, 2]), (7, [3]), (7, [4]), (5, [6]))
    _, error, words = Review(scene, found, CLASSES).errors()
    assert [words[own] for own in error[::150]] == [
        "chair: taken for table", *["chair: merged"] * 2, *["table: split"] * 2, "table: missed", "false chair",
    ]  # fmt: skip


def test_a_page_is_made_of_a_scan_in_which_nothing_is_found():
    scene = scene_of([5, 1], [1, 0])
    data = orjson.loads(re.search(r"const data = (.*);", page("a", scene, prediction_of(scene), CLASSES, 0.1, None))[1])
    assert not data["masks"] and [own["outcome"] for own in data["truths"]] == ["missed"]
