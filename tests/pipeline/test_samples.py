"""Augmentation, voxels and targets."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator
from scipy.ndimage import uniform_filter

from superseg.model.backbones.unet import UNetSettings
from superseg.pipeline.data.augmentation import crop, elastic, random_transform, recolour, square_crop
from superseg.pipeline.data.collate import join_voxels, scene_targets, voxel_targets
from superseg.pipeline.data.scene import Scene
from superseg.pipeline.data.transform import Sampler
from superseg.pipeline.datasets.generated.offices import furnish_office
from superseg.pipeline.datasets.generated.scanner import scan
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.errors import InputError
from superseg.pipeline.geometry.voxels import voxelize
from superseg.pipeline.settings import AugmentationSettings, InputSettings

from ..cases import published

seeds = st.integers(0, 2**31).map(np.random.default_rng)
PLAIN = Sampler(InputSettings(voxel_size=0.1), list(CLASSES))
NONE = AugmentationSettings(jitter=0, flip=False, rotate=False, colour_shift=0, elastic=())


@given(random=seeds, points=st.integers(1, 400), scale=st.sampled_from([0.1, 3, 1000]))
def test_voxels_are_the_sorted_distinct_floors(random, points, scale):
    position = random.normal(0, scale, (points, 3)).astype(np.float32)
    coords, first, inverse = np.unique(np.floor(position - position.min(0)), True, True, axis=0)
    assert all(map(np.array_equal, voxelize(position), (coords, inverse, first)))


@given(random=seeds, reach=st.floats(0.05, 4), granularity=st.sampled_from([0.12, 0.4]))
def test_elastic_follows_the_released_lattice(random, reach, granularity):
    xyz = (random.uniform(-1, 1, (200, 3)) * [reach, reach / 2, 1]).astype(np.float32)
    nodes = (np.abs(xyz).max(0) // granularity).astype(int) + 3
    noise = np.random.default_rng(1).standard_normal((*nodes, 3), np.float32)
    smooth = uniform_filter(uniform_filter(noise, (3, 3, 3, 1), mode="constant"), (3, 3, 3, 1), mode="constant")
    axes = [np.linspace(-(n - 1) * granularity, (n - 1) * granularity, n) for n in nodes]
    expected = xyz + 0.8 * RegularGridInterpolator(axes, smooth)(xyz)
    np.testing.assert_allclose(elastic(xyz, granularity, 0.8, np.random.default_rng(1)), expected, atol=1e-5)


def test_jitter_flip_and_rotation():
    def matrices(**changes):
        random = np.random.default_rng(0)
        return np.array([random_transform(NONE.model_copy(update=changes), random) for _ in range(400)])

    assert (matrices(jitter=0.1) - np.eye(3)).std() == pytest.approx(0.1, rel=0.05)
    assert np.mean(matrices(flip=True)[:, 0, 0] == -1) == pytest.approx(0.5, abs=0.08)
    assert np.mean(matrices(flip_y=True)[:, 1, 1] == -1) == pytest.approx(0.5, abs=0.08)
    assert np.abs(matrices(scale=0.1) - np.eye(3)).max() == pytest.approx(0.1, abs=0.002)
    assert np.abs(matrices(tilt=0.13)[:, 2, :2]).max() == pytest.approx(0.13, abs=0.003)
    turns = matrices(rotate=True)
    np.testing.assert_allclose(np.linalg.det(turns), 1, atol=1e-5)
    np.testing.assert_allclose(turns.mean(0), np.diag([0, 0, 1]), atol=0.1)


def test_elastic_moves_voxels_but_not_features_and_colour_shifts_as_a_whole(scenes):
    plain = PLAIN(scenes[0])
    warped = replace(PLAIN, augmentation=NONE.model_copy(update={"elastic": ((0.4, 3.2),)}))(scenes[0], (1,))
    assert np.array_equal(warped.xyz, plain.xyz) and not np.array_equal(warped.point_voxel, plain.point_voxel)
    tinted = replace(PLAIN, augmentation=NONE.model_copy(update={"colour_shift": 0.1}))(scenes[0], (1,))
    shift = tinted.features - plain.features
    assert np.ptp(shift, axis=0).max() < 1e-6 and shift[0, :3].all() and not shift[0, 3:].any()


@given(random=seeds, spread=st.sampled_from([0, 10, 300, 30_000]))
def test_a_crop_is_never_empty_or_too_large(random, spread):
    position = random.normal(0, spread, (500, 3)).astype(np.float32)
    assert 0 < len(crop(position, AugmentationSettings(max_points=100), random)) <= 100


@pytest.mark.parametrize("seed", range(4))
def test_cropping_renumbers_and_keeps_classes(seed, scenes):
    scene, settings = scenes[0], NONE.model_copy(update={"max_points": 4000, "crop_voxels": 32})
    whole, part = PLAIN(scene), replace(PLAIN, augmentation=settings)(scene, (seed,))
    assert len(part.xyz) <= 4000 and len(np.unique(part.point_token)) == part.tokens
    assert set(part.point_instance) - {-1} == set(range(len(part.classes)))
    classes = dict(zip(map(bytes, whole.xyz), np.append(whole.classes, -1)[whole.point_instance]))
    assert [classes[bytes(p)] for p in part.xyz] == np.append(part.classes, -1)[part.point_instance].tolist()


def test_a_superpoint_needs_over_half_and_walls_are_background():
    superpoint = np.array([0, 0, 1, 1, 1, 2, 2, 3])
    instance = np.array([1, 2, 1, 2, 1, 2, 0, 3])
    xyz = np.arange(24, dtype=np.float32).reshape(8, 3)
    sample = PLAIN(Scene(xyz, np.zeros((8, 3), np.uint8), superpoint, np.array([0, 5, 3, 1])[instance], instance))
    targets = scene_targets(sample)
    assert targets.token_masks.tolist() == [[False, True, False, False], [False] * 4]
    assert targets.classes.tolist() == [2, 0]  # The cabinet wins no superpoint, and stays.
    assert targets.boxes[0].tolist() == [*sample.xyz[0], *sample.xyz[4]]

    centres, offsets = voxel_targets([sample], False), voxel_targets([sample], True)
    assert centres.classes.tolist() == [2, 0, 2, 0, 2, 0, -1, -1]
    assert centres.vectors[0].tolist() == sample.xyz[2].tolist() and offsets.vectors[0].tolist() == [6, 6, 6]


def test_a_scene_in_millimetres_is_refused(scenes):
    with pytest.raises(InputError, match="over the limit"):
        PLAIN(replace(scenes[0], xyz=scenes[0].xyz * 1000))


def test_mask3ds_input_is_one_points_standardised_colour_and_other_objects_count(scenes):
    scene, settings = scenes[0], published("queryformer").input
    sample = Sampler(settings.model_copy(update={"voxel_size": 0.2}), [5])(scene)
    expected = (scene.rgb[sample.voxel_point] / 255 - [0.47793126, 0.43032575, 0.37495989]) / [
        0.28344755,
        0.27566158,
        0.27018971,
    ]
    np.testing.assert_allclose(sample.features, expected, atol=1e-6)
    assert np.array_equal(sample.point_instance >= 0, scene.label > 2)
    assert np.array_equal(
        sample.classes[sample.point_instance[scene.label > 2]], (scene.label[scene.label > 2] == 5) - 1
    )


def test_mask3ds_elastic_and_shift_move_the_points(scenes):
    def moved(**changes):
        return replace(PLAIN, augmentation=NONE.model_copy(update=changes))(scenes[0], (1,)).xyz - PLAIN(scenes[0]).xyz

    warp = {"elastic": ((0.2, 0.4),), "elastic_spacing": 1, "elastic_moves_points": True}
    assert 0.02 < moved(**warp).std() < 0.1 and not moved(**warp, elastic_probability=0).any()
    assert np.ptp(moved(shift=True), axis=0).max() < 1e-5 < np.abs(moved(shift=True)).max() < 2


def test_brightness_contrast_and_rgb_shift():
    def spread(**changes):
        random, rgb = np.random.default_rng(0), np.full((1, 3), 100, np.uint8)
        drawn = np.array([recolour(rgb, NONE.model_copy(update=changes), random)[0] for _ in range(500)], int) - 100
        return np.abs(drawn).max(), bool((drawn[:, 0] == drawn[:, 1]).all())

    assert [spread(brightness=0.2), spread(contrast=0.2), spread(rgb_shift=20)] == [(51, True), (20, True), (20, False)]


@given(random=seeds, size=st.sampled_from([1, 5.9, 30]))
def test_a_square_crop_keeps_a_room_whole_if_it_is_small_or_sparse(random, size):
    xyz = random.uniform(0, size, (500, 3)).astype(np.float32)
    kept = xyz[square_crop(xyz, 6, 5, random)]
    assert np.ptp(kept[:, :2], axis=0).max() <= 6.001 and (size > 4 or len(kept) == 500)
    assert len(square_crop(xyz, 6, 501, random)) == 500


def test_on_a_room_of_s3dis_density_each_crop_keeps_the_share_that_its_source_keeps():
    """A million points, as in a mean room."""
    random = np.random.default_rng(0)
    office = furnish_office(random)
    mesh = scan(office, 0.0085, random)[0]
    scene = Scene(mesh.xyz, mesh.rgb, np.zeros(len(mesh.xyz), np.int32))
    scene = scene.subset(random.choice(len(scene.xyz), 1_000_000, replace=False))

    def share(family, scene, of):
        recipe = published(family, "s3dis")
        sampler = Sampler(recipe.input, [], True, recipe.augmentation)
        return np.mean([len(sampler(scene, (seed,)).xyz) for seed in range(6)]) / of

    # SoftGroup takes a random quarter, which then needs no crop. Of the raw points, a crop would keep under a quarter.
    assert share("spformer", scene, 250_000) == 1
    # Mask3D's square is up to 1.5 m off the centre of a 6 m room, so it loses two walls and a fifth of the rest.
    box = random.uniform(0, 1, (1_000_000, 3))
    axis = random.choice(3, len(box), p=[0.25, 0.25, 0.5])
    box[np.arange(len(box)), axis] = random.integers(2, size=len(box))
    room = replace(scene, xyz=(box * [6, 6, 3]).astype(np.float32))
    assert share("queryformer", room, 1_000_000) == pytest.approx(0.6, abs=0.06)


def test_interleaved_parts_give_what_each_gives_alone(scenes):
    scene, settings = scenes[0], InputSettings(voxel_size=0.1, features=["colour"])
    scene = replace(
        scene,
        xyz=np.repeat(scene.xyz, 4, 0),
        rgb=np.random.default_rng(0).integers(0, 256, (4 * len(scene.xyz), 3), np.uint8),
        superpoint=np.repeat(scene.superpoint, 4),
        label=None,
        instance=None,
    )
    backbone = UNetSettings(widths=(8, 8, 8)).build(3).eval()

    def encode(scene, **changes):
        return backbone.encode(join_voxels([Sampler(settings.model_copy(update=changes), [])(scene)])).features

    alone = [encode(scene.subset(np.arange(part, len(scene.xyz), 4))) for part in range(4)]
    torch.testing.assert_close(encode(scene, interleave=4), torch.stack(alone).mean(0), atol=2e-3, rtol=0)


def test_pooled_by_voxels_any_voxel_makes_a_target_and_label_0_is_an_object():
    xyz = np.float32([[0, 0, 0], [0, 0, 0], [1, 0, 0], [2, 0, 0], [3, 0, 0], [4, 0, 0]])
    superpoint, instance = np.array([0, 1, 2, 2, 2, 3]), np.array([1, 2, 1, 4, 4, 5])
    scene = Scene(xyz, np.zeros((6, 3), np.uint8), superpoint, np.array([0, 5, 3, 0, 0, 1])[instance], instance)
    targets = scene_targets(Sampler(published("queryformer").input, list(CLASSES))(scene))
    # The cabinet and its superpoint have no voxel, and the wall is background.
    assert targets.classes.tolist() == [2, -1]
    assert targets.token_masks.tolist() == [[True, True, False], [False, True, False]]


@given(st.integers(0, 2**32 - 1), st.sampled_from([0.02, 0.05]))
def test_normals_are_those_of_the_walls_and_face_the_room(seed, voxel_size):
    random = np.random.default_rng(seed)
    turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
    xyz = np.c_[random.uniform(-0.4, 0.4, (6000, 2)), np.repeat([-1, 1], 3000)] @ turn
    scene = Scene(xyz.astype(np.float32), np.zeros((6000, 3), np.uint8), np.zeros(6000, np.int32))
    sample = Sampler(InputSettings(voxel_size=voxel_size, features=["normal", "position"]), [])(scene)
    normals, positions = np.hsplit(sample.features, 2)
    inwards = -np.sign(positions @ turn[2])[:, None] * turn[2]
    assert np.mean((normals * inwards).sum(1) > 0.999) > 0.99


def test_stored_settings_with_the_switch_for_coordinates_open():
    assert InputSettings(coordinates=True) == InputSettings()
    assert InputSettings(coordinates=False).features == ("colour",)
