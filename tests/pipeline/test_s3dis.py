"""Generated offices, the S3DIS reader, and superpoints without faces."""

import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from superseg.pipeline.cli import main
from superseg.pipeline.datasets import s3dis
from superseg.pipeline.datasets.s3dis import CLASSES, room_folder, room_names
from superseg.pipeline.errors import InputError
from superseg.pipeline.geometry.normals import fit_planes
from superseg.pipeline.geometry.voxels import majority
from superseg.pipeline.io.mesh import write_mesh
from superseg.pipeline.settings import CloudSuperpointSettings
from superseg.pipeline.superpoints.cloud import cloud_superpoints

ROOM = "Area_5_office_1"


def read_room(root, name, report=pytest.fail):
    return s3dis.read_room(root, name, report)


@pytest.fixture
def annotations(raw_offices, tmp_path):
    return shutil.copytree(room_folder(raw_offices, ROOM), room_folder(tmp_path, ROOM)) / "Annotations"


def test_offices_hold_all_13_classes_and_their_room_files_all_points(raw_offices):
    rooms = [read_room(raw_offices, name) for name in room_names(raw_offices)]
    assert set(np.concatenate([label for _, label, _ in rooms])) == set(CLASSES)
    cloud = read_room(raw_offices, ROOM)[0]
    whole = np.loadtxt(room_folder(raw_offices, ROOM) / "office_1.txt", np.float32)
    assert np.array_equal(np.unique(whole, axis=0), np.unique(np.hstack([cloud.xyz, cloud.rgb]), axis=0))


def test_known_oddities_of_the_release(annotations, raw_offices, tmp_path):
    shutil.copy(annotations / "wall_1.txt", annotations / "wall_1 (1).txt")
    (annotations / ".DS_Store").write_bytes(b"\0")
    text = (annotations / "floor_1.txt").read_text()
    (annotations / "floor_1.txt").write_bytes(("\ufeff" + text.replace("\n", ".000000 \r\n \r\n")).encode())
    (cloud, label, instance), clean = read_room(tmp_path, ROOM), read_room(raw_offices, ROOM)
    assert all(map(np.array_equal, (*cloud, label, instance), (*clean[0], *clean[1:])))
    (annotations / "stairs_1.txt").write_text("9 9 9 1 2 3\n")
    cloud, label, _ = read_room(tmp_path, ROOM)
    assert CLASSES[label[cloud.xyz[:, 2] == 9].item()] == "clutter"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lamp_1.txt", "0 0 0 1 1 1"),
        ("wall_9.txt", "0 0 0 1 1"),
        ("wall_9.txt", "0 nan 0 1 1 1"),
        ("wall_9.txt", "0 0 0 1 1 999"),
    ],
)
def test_a_bad_file_is_named(name, text, annotations, tmp_path):
    (annotations / name).write_text(text)
    with pytest.raises(InputError, match=name):
        read_room(tmp_path, ROOM)


ROWS = b"1.5 -2.25 3.0 10 20 30\n22.350 -6.692 3.048 185 187 182.000\n4.5 5.5 -6.5 40 50 60\n"


@pytest.mark.parametrize("byte", [0x00, 0x0C, 0x10, 0x1C, 0xFF])
def test_a_stray_byte_anywhere_is_reported_and_never_changes_a_number(byte, tmp_path):
    path, clean = tmp_path / "Area_1/a/Annotations/wall_1.txt", np.loadtxt(ROWS.splitlines(), np.float32).tolist()
    path.parent.mkdir(parents=True)
    for place in range(len(ROWS) - 1):
        path.write_bytes(damaged := ROWS[:place] + bytes([byte]) + ROWS[place + 1 :])
        cloud, line = read_room(tmp_path, "Area_1_a", (repairs := []).append)[0], ROWS[:place].count(b"\n")
        expected = clean if ROWS[place] in b" \n" else clean[:line] + clean[line + 1 :]
        assert np.hstack([cloud.xyz, cloud.rgb]).tolist() == expected
        assert len(repairs) == 1 and repairs[0].startswith(f"Area_1/a/Annotations/wall_1.txt: line {line + 1}: ")
        assert path.read_bytes() == damaged


@pytest.mark.parametrize("text", [ROWS.decode().encode("utf-16"), ROWS + bytes(4096) + ROWS, b""], ids=range(3))
def test_heavier_damage_stops_the_run(text, annotations, tmp_path):
    (annotations / "wall_9.txt").write_bytes(text)
    with pytest.raises(InputError, match=r"wall_9.txt: (over 20|it holds no points)"):
        read_room(tmp_path, ROOM)


@given(seed=st.integers(0, 9999))
def test_normals_are_the_direction_of_least_spread(seed):
    random = np.random.default_rng(seed)
    xyz = (random.normal(0, [0.05, 0.03, 0.005], (12, 3)) @ np.linalg.qr(random.normal(size=(3, 3)))[0]).astype(
        np.float32
    )
    expected = np.linalg.eigh(np.cov(xyz.T))[1][:, 0]
    assert abs(fit_planes(xyz, np.tile(np.arange(12), (12, 1)))[0][0] @ expected) == pytest.approx(1, abs=1e-4)


def test_superpoints_follow_objects(raw_offices):
    cloud, _, instance = read_room(raw_offices, ROOM)
    labels = cloud_superpoints(cloud.xyz, cloud.rgb, CloudSuperpointSettings())
    assert len(np.unique(labels)) == labels.max() + 1 < len(labels) / 20
    assert np.mean(majority(labels, instance, labels.max() + 1)[labels] == instance) > 0.97


@pytest.mark.parametrize("points", [1, 2, 5])
def test_tiny_clouds(points):
    xyz = np.arange(3.0 * points).reshape(-1, 3)
    assert cloud_superpoints(xyz, np.zeros((points, 3), np.uint8), CloudSuperpointSettings()).tolist() == [0] * points


def test_the_superpoints_command_takes_a_cloud(raw_offices, tmp_path):
    cloud = read_room(raw_offices, ROOM)[0]
    write_mesh(tmp_path / "cloud.ply", cloud)
    CliRunner().invoke(main, ["superpoints", f"{tmp_path}/cloud.ply", "-o", f"{tmp_path}/out"], catch_exceptions=False)
    expected = cloud_superpoints(cloud.xyz, cloud.rgb, CloudSuperpointSettings())
    assert np.array_equal(pd.read_parquet(tmp_path / "out")["superpoint"], expected)
