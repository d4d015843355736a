"""DBSCAN, and box AP."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas import factorize
from sklearn.cluster import DBSCAN

from superseg.pipeline.data.scene import Scene
from superseg.pipeline.datasets.scannet import LABEL_MAP, read_label_map, read_scan
from superseg.pipeline.geometry.dbscan import Dbscan, split_masks
from superseg.pipeline.inference.predictions import Prediction
from superseg.pipeline.scoring.boxes import box_average_precision
from superseg.pipeline.scoring.overlaps import Overlaps, scene_overlaps


def assert_scikit_learns_partition(xyz, members, eps):
    labels = Dbscan(xyz, eps)(members)
    assert (labels[~members] == -1).all()
    if members.any():
        expected = DBSCAN(eps=eps, min_samples=1, algorithm="kd_tree").fit_predict(xyz[members].astype(np.float64))
        assert np.array_equal(factorize(labels[members])[0], factorize(expected)[0])


@given(
    seed=st.integers(0, 9999),
    points=st.integers(1, 500),
    eps=st.sampled_from([0.1, 0.25, 0.5, 0.95]),
    lattice=st.booleans(),
)
def test_the_partition_is_scikit_learns(seed, points, eps, lattice):
    random = np.random.default_rng(seed)
    xyz = random.uniform(-2, 2, (points, 3)).astype(np.float32)
    xyz = np.round(xyz * 4) / 4 if lattice else xyz  # Distances then fall exactly on eps.
    assert_scikit_learns_partition(xyz, random.random(points) < random.random(), eps)


def test_the_partition_of_real_objects(real_data):
    mesh, label, *_ = read_scan(
        real_data / "scannet", "scene0000_00", read_label_map(real_data / "scannet" / LABEL_MAP)
    )
    for members, eps in ((label == 7, 0.95), (label >= 39, 0.95), (label == 3, 0.3)):
        assert_scikit_learns_partition(mesh.xyz, members, eps)


def test_pieces_snap_to_the_superpoints_that_they_hold_most_of():
    xyz = np.array([0, 0.1, 5, 5.1, 0.2, 5.2, 0.3, 9])[:, None] * [1, 0, 0]
    token, masks = np.array([0, 0, 1, 1, 1, 2, 2, 3]), np.array([[0, 0, 0, 0], [1, 1, 1, 0], [0, 0, 0, 1]], bool)
    sources, pieces = split_masks(masks, xyz, np.arange(8), token, eps=1)
    assert sources.tolist() == [1, 1, 2]
    assert pieces.astype(int).tolist() == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]]


def test_boxes_are_around_the_masks():
    xyz = np.array([[0, 0, 0], [2, 1, 1], [1, 0, 0], [4, 1, 1]], np.float32)
    scene = Scene(xyz, None, np.array([0, 0, 1, 1]), np.array([5, 5, 0, 0]), np.array([1, 1, 0, 0]))
    prediction = Prediction(np.full(3, 5), np.ones(3), np.array([[1, 0], [0, 1], [1, 1]], bool), None, np.array([3, 1]))
    overlaps = scene_overlaps(prediction, scene, [5])
    assert overlaps.box_iou.tolist() == [[1], [1 / 4], [1 / 2]] and overlaps.query_truth.tolist() == [-1, 0]


def test_box_ap_has_an_envelope_and_counts_repeats_as_false():
    iou = np.array([[0.9, 0, 0], [0.8, 0.6, 0], [0, 0.5, 0], [0, 0.7, 0], [0, 0, 0.6], [0, 0, 1]])
    scene = Overlaps(np.array([5] * 5 + [7]), np.array([0.9, 0.8, 0.7, 0.6, 0.5, 1]), np.full(3, 5), None, None, iou)
    # At 0.5 the chairs go true, false, false, true, true; the envelope lifts 2/4 to 3/5.
    assert box_average_precision([scene], [5, 7], np.ones((1, 1)), 0.5)[0] == pytest.approx(
        [(1 + 0.6 + 0.6) / 3, np.nan], nan_ok=True
    )
    assert box_average_precision([scene], [5], np.ones((1, 1)), 0.25)[0] == pytest.approx([(1 + 2 / 3 + 0.6) / 3])
