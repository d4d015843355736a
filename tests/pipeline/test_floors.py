"""Scans of more than one room: storeys, ceilings, tiles and their merging. The truth stands in for a model."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from superseg.pipeline.datasets.generated.items import rotation
from superseg.pipeline.geometry.resampling import filled_in
from superseg.pipeline.geometry.tiling import tiles_of
from superseg.pipeline.inference.predictions import Prediction
from superseg.pipeline.inference.whole_scan import segment_in_tiles
from superseg.pipeline.io.mesh import NO_FACES, Mesh, read_mesh

STEP = 0.08


def sheet(x, y, z):
    """Points on a box that is flat in one direction. Each argument is a pair of ends, or one number."""
    axes = [np.arange(*ends, STEP) if isinstance(ends, tuple) else [ends] for ends in (x, y, z)]
    return np.stack(np.meshgrid(*axes), -1).reshape(-1, 3)


def hall(width, length, random, ceiling=None):
    """Points, and each one's table from 1, or 0. The tables stand close, so that some cuts must go through them."""
    x, y, z = (0, width), (0, length), (0, ceiling or 2.3)
    shell = [sheet(x, y, 0), sheet(0, y, z), sheet(width, y, z), sheet(x, 0, z), sheet(x, length, z)]
    parts = [np.concatenate([*shell, sheet(x, y, ceiling)] if ceiling else shell)]
    for row in np.arange(0.3, length - 1.2, 1.2):
        for left in np.arange(random.uniform(0.2, 1.6), width - 1.8, 1.8):
            parts.append(sheet((left, left + 1.6), (row, row + 0.9), 0.75))
    return np.concatenate(parts).astype(np.float32), np.repeat(np.arange(len(parts)), list(map(len, parts)))


def segmented(xyz, truth, side):
    tree, sizes = KDTree(xyz), []

    def segment(tile):
        sizes.append(np.ptp(tile.xyz, axis=0))
        objects, token = np.unique(truth[tree.query(tile.xyz)[1]], return_inverse=True)
        masks = np.eye(len(objects), dtype=bool)[objects > 0]
        return Prediction(np.full(len(masks), 7), np.full(len(masks), 0.9, np.float32), masks, token)

    found = segment_in_tiles(Mesh(xyz, np.zeros(xyz.shape, np.uint8), NO_FACES), segment, side, with_ceilings=False)
    return found, np.array(sizes)


@settings(max_examples=6)
@given(st.integers(0, 1000), st.floats(7, 16), st.floats(4, 12), st.floats(0, 1.5))
def test_every_object_of_a_hall_comes_back_once_and_whole(seed, width, length, angle):
    xyz, truth = hall(width, length, np.random.default_rng(seed))
    xyz[:, :2] = xyz[:, :2] @ rotation(angle)
    found, sizes = segmented(xyz, truth, 5)
    owner = found.owners(None, 0.1)
    assert len(sizes) > 1 and sizes[:, :2].max() <= 7.2 * 2**0.5
    assert len(found.labels) == truth.max() == len(np.unique(np.c_[truth, owner], axis=0)) - 1
    assert np.array_equal(owner >= 0, truth > 0)


@pytest.mark.parametrize("ceiling", [None, 2.5])
def test_storeys_are_apart_and_without_their_ceilings(ceiling):
    room, _ = hall(4, 4.5, np.random.default_rng(0), ceiling)
    xyz = np.concatenate([room + np.float32([0, 0, 2.9 * storey]) for storey in range(3)])
    tiles = list(tiles_of(xyz, 6, with_ceilings=False))
    assert [np.unique(tile.rows // len(room)).tolist() for tile in tiles] == [[0], [1], [2]]
    for tile in tiles:
        own = tile.rows % len(room)
        assert room[own, 2].max() < 2.4 and np.isin(np.flatnonzero(room[:, 2] < 2.2), own).all()
    assert sum(len(tile.rows) for tile in tiles_of(xyz, 6, with_ceilings=True)) == len(xyz)


def test_rooms_with_a_gap_between_them_are_a_tile_each(scenes):
    rooms = [scene.xyz + np.float32([7.5 * number, 0, 0]) for number, scene in enumerate(scenes[:4])]
    tiles = list(tiles_of(np.concatenate(rooms), 8, with_ceilings=False))
    assert sorted(len(tile.rows) for tile in tiles) == sorted(map(len, rooms))


def test_a_real_room_is_one_tile(real_data):
    for path in sorted(real_data.glob("labelled_clouds/scene000[0-3]*.ply")):
        xyz = read_mesh(path).xyz
        (tile,) = tiles_of(xyz, 10, with_ceilings=False)
        assert np.isin(np.flatnonzero(xyz[:, 2] < 1.6), tile.rows).all(), path.name


def test_only_a_sparse_mesh_is_filled_in():
    corners = np.float32([[0, 0, 0], [3, 0, 0], [3, 2, 0], [0, 2, 0]])
    mesh = Mesh(corners, np.full((4, 3), 90, np.uint8), np.int32([[0, 1, 2], [0, 2, 3]]))
    cloud = filled_in(mesh)
    assert np.array_equal(cloud.xyz[:4], corners) and (cloud.rgb == 90).all() and not len(cloud.faces)
    assert KDTree(cloud.xyz).query(sheet((0, 3), (0, 2), 0))[0].max() < 0.1
    assert filled_in(small := mesh._replace(xyz=corners / 40)) is small and filled_in(cloud) is cloud
