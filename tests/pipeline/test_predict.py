"""`superseg predict`, its formats, and the Python call."""

import pickle
import re
import subprocess
import sys

import laspy
import numpy as np
import pandas as pd
import pytest
import torch
import trimesh
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from plyfile import PlyData
from sklearn.metrics import adjusted_rand_score

from superseg.pipeline.api import Model
from superseg.pipeline.cli import main
from superseg.pipeline.datasets.own import OwnScans, read_labelled
from superseg.pipeline.datasets.scannet import scan_files
from superseg.pipeline.errors import InputError
from superseg.pipeline.io.mesh import NO_FACES, Mesh, read_mesh, write_mesh
from superseg.pipeline.io.scans import load_scan
from superseg.pipeline.io.weights import write_tensors
from superseg.pipeline.settings import ScanOptions

from .. import oracle

FAR = np.array([500_000, 4_000_000, 100.0])
ALL = {"min_confidence": 0}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A small model whose untrained masks follow colour and place."""
    folder, network = tmp_path_factory.mktemp("model"), oracle.network()
    network.decoder.score_head[-1].bias.data += 2
    sizes = {"backbone": {"widths": [8, 16, 24]}, "decoder": network.decoder.settings.model_dump()}
    about = {"data": "generated rooms", "class_ids": [*range(1, 19)], "input": {"voxel_size": 0.1}, "superpoints": {}}
    write_tensors(folder / "model.safetensors", network.state_dict(), "model", **sizes, **about)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    with pytest.warns(match="only on generated rooms"):
        return Model(folder)


@pytest.fixture(scope="module")
def room(raw_rooms):
    """To a tenth of a millimetre, which every format can hold."""
    mesh = read_mesh(scan_files(raw_rooms, "scene0000_00")[0])
    return mesh._replace(xyz=mesh.xyz.astype(np.float64).round(4))


def save(path, mesh):
    if path.suffix in (".las", ".laz"):
        las = laspy.create(point_format=2)
        las.header.offsets, las.header.scales = mesh.xyz.min(0).round(), [1e-4] * 3
        las.x, las.y, las.z = mesh.xyz.T
        las.red, las.green, las.blue = mesh.rgb.T.astype(np.uint16) * 256
        las.write(path)
    elif path.suffix == ".xyz":
        np.savetxt(path, np.hstack([mesh.xyz, mesh.rgb]), "%.4f %.4f %.4f %d %d %d")
    elif path.suffix == ".ply":
        write_mesh(path, mesh)
    else:
        trimesh.Trimesh(mesh.xyz, mesh.faces, vertex_colors=mesh.rgb, process=False).export(path)
    return path


def predict(*arguments):
    return CliRunner().invoke(main, ["predict", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("suffix", "shift"), [*((s, FAR) for s in (".ply", ".obj", ".las", ".laz", ".xyz")), (".glb", 0), (".las", 0)]
)
def test_every_format_and_place_gives_the_same_instances(suffix, shift, model, room, tmp_path):
    moved = room._replace(xyz=room.xyz + shift)
    found = model.segment(save(tmp_path / f"a{suffix}", moved), **ALL)
    expected = model.segment(save(tmp_path / "b.ply", room), ignore_faces=not len(found.scan.faces), **ALL)
    np.testing.assert_allclose(found.scan.xyz, moved.xyz, rtol=0, atol=1e-6)
    assert np.array_equal(found.scan.rgb, room.rgb) and len(expected.instances) > 1
    assert np.array_equal(found.instance, expected.instance) and np.array_equal(found.label, expected.label)


def test_units_and_axes(model, room, tmp_path):
    expected = model.segment(save(tmp_path / "a.ply", room), **ALL).instance
    lying = room._replace(xyz=room.xyz[:, [0, 2, 1]] * [1, 1, -1])
    assert np.array_equal(model.segment(save(tmp_path / "a.glb", lying), **ALL).instance, expected)
    path = save(tmp_path / "mm.ply", lying._replace(xyz=lying.xyz * 1000))
    assert np.array_equal(model.segment(path, units="mm", up="y", **ALL).instance, expected)
    with pytest.raises(InputError, match=r"mm.ply: at .* not a building.*--units"):
        model.segment(path)


@given(random=st.integers(0, 999).map(np.random.default_rng))
def test_bad_points_and_faces_shift_no_row(random, room, tmp_path_factory):
    extra = np.vstack([room.xyz[:5], [[np.nan, 0, 0], [0, np.inf, 0], FAR]])
    places = np.sort(random.integers(5, len(room.xyz), len(extra)))
    original = np.insert(np.arange(len(room.xyz)), places, [0, 1, 2, 3, 4, -1, -1, -1])
    row = np.flatnonzero(np.insert(np.ones(len(room.xyz), bool), places, False))
    faces = np.vstack([row[room.faces], [[0, 0, 1], [0, 1, np.argmin(original)]]])
    damaged = Mesh(np.insert(room.xyz, places, extra, 0), room.rgb[original], faces)
    path = tmp_path_factory.mktemp("damaged") / "a.ply"
    found, clean = (load_scan(save(path, mesh), ScanOptions(up="z")) for mesh in (damaged, room))
    assert all(map(np.array_equal, found.mesh, clean.mesh))
    assert np.array_equal(found.row, np.append(clean.row, -1)[original])


def test_the_files_that_predict_writes(folder, room, tmp_path):
    xyz = np.vstack([[[np.nan] * 3], room.xyz + FAR])
    scan = save(tmp_path / "<b>&scan.v2.ply", Mesh(xyz, np.vstack([room.rgb[:1], room.rgb]), room.faces + 1))
    result = predict(scan, "--model", folder, "-o", tmp_path / "out", "--html", "--min-confidence", 0)
    assert result.exit_code == 0 and "only on generated rooms" in result.output
    assert re.search(r"points, [\d.]+ × [\d.]+ × [\d.]+ m, z up, colours from red, green, blue; inst", result.output)
    written = PlyData.read(tmp_path / "out" / scan.name, known_list_len={"face": {"vertex_indices": 3}})
    points, table = pd.DataFrame(written["vertex"].data), pd.read_csv(tmp_path / "out" / f"{scan.stem}.csv")
    assert np.array_equal(points[[*"xyz"]], xyz, equal_nan=True) and written["face"].count == len(room.faces)
    assert points["instance"][0] == 0 and table["confidence"].is_monotonic_decreasing
    groups = points[points["instance"] > 0].groupby("instance")
    assert groups.size().tolist() == table["points"].tolist() and (groups[["label", "red"]].nunique() == 1).all(
        axis=None
    )
    np.testing.assert_allclose(groups["y"].max(), table["y_max"], rtol=0, atol=1e-4)
    page = (tmp_path / "out" / f"{scan.stem}.html").read_text()
    assert "&lt;b&gt;&amp;scan" in page and "<b>" not in page and "http:" not in page and "https:" not in page


def test_no_scan_is_overwritten_and_namesakes_stay_apart(folder, room, tmp_path):
    before = save(tmp_path / "a.ply", room).read_bytes()
    save(tmp_path / "a.xyz", room)
    for scan, message in (("a.ply", "would replace the scan"), ("a.xyz", "is not replaced")):
        assert message in predict(tmp_path / scan, "--model", folder, "-o", tmp_path).output
    for _ in range(2):
        assert predict(tmp_path, "--model", folder, "-o", tmp_path).exit_code == 0
    assert sorted(path.name for path in tmp_path.glob("*.ply")) == ["a.ply", "a_ply.ply", "a_xyz.ply"]
    assert (tmp_path / "a.ply").read_bytes() == before


def test_an_edited_output_is_kept_and_an_outdated_page_goes(folder, room, tmp_path):
    arguments = save(tmp_path / "a.ply", room), "--model", folder, "-o", (out := tmp_path / "out")
    assert predict(*arguments, "--html", "--min-confidence", 0).exit_code == 0
    table = (out / "a.csv").read_text()
    (out / "a.csv").write_text(edited := table.replace("\n", ",note\n"))
    before = (out / "a.ply").read_bytes()
    assert "a.csv: it was edited" in predict(*arguments, "--ignore-faces").output
    assert (out / "a.csv").read_text() == edited and (out / "a.ply").read_bytes() == before
    (out / "a.csv").write_text(table)
    assert predict(*arguments, "--ignore-faces").exit_code == 0
    assert (
        sorted(path.name for path in out.glob("[!.]*")) == ["a.csv", "a.ply"] and (out / "a.csv").read_text() != table
    )


def test_too_many_voxels_are_refused_before_any_superpoint(model, room, monkeypatch):
    monkeypatch.setattr("superseg.pipeline.api.MAX_VOXELS", 1000)
    monkeypatch.delattr("superseg.pipeline.api.partition")
    with pytest.raises(InputError, match=r"voxels, over the limit of 1,000; split it"):
        model.segment(room.xyz)


def test_bad_files_get_a_line_each_and_the_others_finish(folder, room, tmp_path):
    for suffix in (".ply", ".obj", ".glb", ".las", ".laz", ".xyz"):
        data = save(tmp_path / f"good{suffix}", room).read_bytes()
        (tmp_path / f"empty{suffix}").touch()
        (tmp_path / f"junk{suffix}").write_bytes(np.random.default_rng(0).bytes(5000))
        half = data[: len(data) // 3]
        (tmp_path / f"cut{suffix}").write_bytes(half[: half.rindex(b"\n") + 9] if suffix in (".obj", ".xyz") else half)
    header = "ply\nformat binary_little_endian 1.0\nelement vertex 1000000000\nproperty float x\nend_header\n"
    (tmp_path / "billion.ply").write_text(header)
    las = bytearray((tmp_path / "good.laz").read_bytes())
    las[107:111] = (10**9).to_bytes(4, "little")
    (tmp_path / "billion.laz").write_bytes(las)
    bad = sorted(path for path in tmp_path.iterdir() if path.stem != "good")
    result = predict(tmp_path, "--model", folder, "-o", tmp_path / "out")
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == list(map(str, bad))
    assert result.exit_code == 1 and len(list(tmp_path.glob("out/*.ply"))) == 6


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("name", ["model.pth", "model.safetensors"])
def test_a_pickle_is_never_loaded(name, room, tmp_path):
    torch.save({"model": Trap(tmp_path / "sprung")}, tmp_path / name, pickle_protocol=pickle.DEFAULT_PROTOCOL)
    result = predict(save(tmp_path / "a.ply", room), "--model", tmp_path / name, "-o", tmp_path / "out")
    assert result.exit_code == 1 and result.output.count("\n") == 1 and name in result.output
    assert not (tmp_path / "sprung").exists()


def test_every_real_scan_predicts(folder, real_data, tmp_path):
    assert predict(real_data / "scans", "--model", folder, "-o", tmp_path).exit_code == 0
    paths = list(real_data.glob("scans/*"))
    assert len(paths) >= 4
    for path in paths:
        assert np.array_equal(read_mesh(tmp_path / path.name).xyz, read_mesh(path).xyz)


def test_an_array_is_segmented_as_its_file_is(model, room, tmp_path):
    found = model.segment(np.hstack([room.xyz, room.rgb / 255]), **ALL)
    expected = model.segment(save(tmp_path / "a.ply", room._replace(faces=NO_FACES)), **ALL)
    assert adjusted_rand_score(found.instance, expected.instance) == 1


def test_generated_rooms_read_as_labelled_scans_and_replace_nothing(tmp_path):
    assert CliRunner().invoke(main, ["generate", str(tmp_path), "--rooms", "2"]).exit_code == 0
    _, label, instance = read_labelled(tmp_path / "room_01.ply", OwnScans(classes={5: "chair"}))
    assert len(np.unique(instance[label == 5])) >= 2
    assert "already there" in CliRunner().invoke(main, ["generate", str(tmp_path)]).output


def test_a_bad_file_is_refused_before_torch_is_imported(tmp_path):
    (tmp_path / "bad.ply").write_text("not a scan")
    command = [sys.executable, "-X", "importtime", "-m", "superseg.pipeline.cli", "predict", "bad.ply"]
    run = subprocess.run([*command, "--model", ".", "-o", "out"], cwd=tmp_path, capture_output=True, text=True)
    assert "Error: bad.ply: it has no PLY header" in run.stderr and "numpy" in run.stderr and " torch" not in run.stderr
