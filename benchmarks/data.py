"""Superpoints, preparation and loading."""

import itertools
import subprocess
from collections.abc import Iterator

import numpy as np
import orjson
import torch
from sklearn.metrics import adjusted_rand_score

from superseg.pipeline.data.collate import join_voxels, scene_targets
from superseg.pipeline.data.scene import read_scene
from superseg.pipeline.data.transform import Sampler
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.io.mesh import read_mesh
from superseg.pipeline.settings import AugmentationSettings, InputSettings, MeshSuperpointSettings
from superseg.pipeline.superpoints.mesh import mesh_superpoints

from .inputs import Scan
from .peers import RELEASED, peer_path, released_dataset, released_preparation
from .timing import Measurement, race


def superpoints(scan: Scan) -> Iterator[Measurement]:
    """The Segmentator has no other interface than a process that writes JSON."""
    program, path = peer_path("SUPERSEG_SEGMENTATOR"), scan.root / "copy.ply"
    path.write_bytes(scan.mesh.read_bytes())

    def ours() -> np.ndarray:
        return mesh_superpoints(read_mesh(path), MeshSuperpointSettings())

    times = race(ours, lambda: subprocess.run([program, path], check=True, stdout=subprocess.DEVNULL))
    theirs = orjson.loads(path.with_suffix(".0.010000.segs.json").read_bytes())["segIndices"]
    assert adjusted_rand_score(theirs, ours()) > 0.98
    yield Measurement("superpoints", scan.title, times[0], "ScanNet's Segmentator", times[1])


def prepare(scan: Scan) -> Iterator[Measurement]:
    peer = released_preparation(scan)
    xyz, rgb, superpoint, _, instance = torch.load(peer(), weights_only=False)
    scene = scan.scene
    np.testing.assert_allclose(scene.xyz - scene.xyz.mean(0, np.float64), xyz, atol=1e-2)
    np.testing.assert_allclose(scene.rgb / 127.5 - 1, rgb, atol=1e-6)
    assert adjusted_rand_score(superpoint, scene.superpoint) > 0.98
    assert adjusted_rand_score(instance.astype(int), scene.instance * (scene.label > 2)) == 1
    ours, theirs = race(scan.prepare, peer)
    yield Measurement("prepare", scan.title, ours, RELEASED, theirs)


def sample(scan: Scan) -> Iterator[Measurement]:
    """The two draw other random numbers, so they are compared without augmentation."""
    plain, dataset = released_dataset(scan, "val"), released_dataset(scan, "train")
    theirs, ours = plain.collate_fn([plain[0]]), Sampler(InputSettings(), list(CLASSES))(scan.scene)
    assert abs(len(theirs["voxel_coords"]) / len(ours.coords) - 1) < 1e-3
    assert sorted(theirs["insts"][0].gt_labels.tolist()) == sorted(ours.classes)
    sampler, seeds = Sampler(InputSettings(), list(CLASSES), True, AugmentationSettings()), itertools.count()

    def load() -> object:
        drawn = sampler(read_scene(scan.parquet), (next(seeds),))
        return join_voxels([drawn]), scene_targets(drawn)

    times = race(load, lambda: dataset.collate_fn([dataset[0]]))
    yield Measurement("sample", scan.title, times[0], RELEASED, times[1])
