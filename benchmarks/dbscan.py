"""Splitting all of a scan's masks, against scikit-learn's DBSCAN as Mask3D calls it."""

import os
import time
from collections.abc import Iterator

import numpy as np
from pandas import factorize
from sklearn.cluster import DBSCAN

from superseg.pipeline.data.transform import Sampler
from superseg.pipeline.geometry.dbscan import Dbscan, split_masks
from superseg.pipeline.geometry.voxels import majority
from superseg.pipeline.settings import DbscanSettings, InputSettings

from .inputs import Scan
from .timing import Measurement, race

QUERIES = 100
MAX_POINTS = 100_000  # Above this, the peer is timed on a tenth of the masks.


def dbscan(scan: Scan) -> Iterator[Measurement]:
    """Each mask joins two of the scan's objects, the mistake that DBSCAN is there to undo."""
    scene = scan.scene
    assert scene.instance is not None and scene.label is not None
    sample, eps = Sampler(InputSettings(), [])(scene), DbscanSettings().eps
    owner = majority(scene.superpoint, scene.instance, sample.tokens)
    objects = np.random.default_rng(0).choice(np.unique(scene.instance[scene.label > 2]), (QUERIES, 2))
    masks = (owner == objects[:, :1]) | (owner == objects[:, 1:])
    (seconds,) = race(lambda: split_masks(masks, sample.xyz, sample.point_voxel, sample.point_token, eps))

    xyz, voxel_masks = sample.xyz[sample.voxel_point], masks[:, sample.point_token[sample.voxel_point]]
    voxel_masks = voxel_masks[voxel_masks.any(1)]
    count = len(voxel_masks)
    if len(scene.xyz) > MAX_POINTS:  # scikit-learn would take minutes, and it takes the masks one by one.
        voxel_masks = voxel_masks[:: count // 10]
    began = time.perf_counter()  # One round is enough for the peer, which takes seconds.
    expected = [DBSCAN(eps=eps, min_samples=1, n_jobs=-1).fit_predict(xyz[mask]) for mask in voxel_masks]
    peer_seconds = (time.perf_counter() - began) * count / len(voxel_masks)
    cluster = Dbscan(xyz, eps)
    for mask, labels in zip(voxel_masks, expected):
        np.testing.assert_array_equal(factorize(cluster(mask)[mask])[0], factorize(labels)[0])
    yield Measurement(
        "dbscan", f"{scan.title}, {QUERIES} masks", seconds, "scikit-learn", {os.cpu_count() or 1: peer_seconds}
    )
