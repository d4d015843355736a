"""`superseg predict`, its formats, and the Python call."""

import pickle

import laspy
import numpy as np
import pandas as pd
import pytest
import torch
import trimesh
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from plyfile import PlyData, PlyElement
from sklearn.metrics import adjusted_rand_score

from superseg.pipeline.api import Model
from superseg.pipeline.cli import main
from superseg.pipeline.datasets.scannet_layout import scan_files
from superseg.pipeline.errors import InputError
from superseg.pipeline.formats import read_scan_file
from superseg.pipeline.mesh import NO_FACES, Mesh, read_mesh, write_mesh
from superseg.pipeline.upright import upright
from superseg.pipeline.weights import write_tensors

from . import oracle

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


def test_the_up_axis_of_real_scans_is_found(real_data):
    for path in sorted(real_data.glob("labelled_clouds/*.ply")):
        scan = read_mesh(path)
        lying = scan._replace(xyz=scan.xyz[:, [0, 2, 1]] * [1, 1, -1])
        for usual in ("y", None):
            assert [upright(mesh, "m", "auto", usual).up for mesh in (scan, lying)] == ["z", "y"], path


@given(random=st.integers(0, 999).map(np.random.default_rng))
def test_bad_points_and_faces_shift_no_row(random, room):
    extra = np.vstack([room.xyz[:5], [[np.nan, 0, 0], [0, np.inf, 0], FAR]])
    places = np.sort(random.integers(5, len(room.xyz), len(extra)))
    original = np.insert(np.arange(len(room.xyz)), places, [0, 1, 2, 3, 4, -1, -1, -1])
    row = np.flatnonzero(np.insert(np.ones(len(room.xyz), bool), places, False))
    faces = np.vstack([row[room.faces], [[0, 0, 1], [0, 1, np.argmin(original)]]])
    damaged = Mesh(np.insert(room.xyz, places, extra, 0), room.rgb[original], faces)
    found, clean = upright(damaged, "m", "z", "z"), upright(room, "m", "z", "z")
    assert all(map(np.array_equal, found.mesh, clean.mesh))
    assert np.array_equal(found.row, np.append(clean.row, -1)[original])


def test_the_files_that_predict_writes(folder, room, tmp_path):
    xyz = np.vstack([[[np.nan] * 3], room.xyz + FAR])
    scan = save(tmp_path / "<b>&scan.v2.ply", Mesh(xyz, np.vstack([room.rgb[:1], room.rgb]), room.faces + 1))
    result = predict(scan, "--model", folder, "-o", tmp_path / "out", "--html", "--min-confidence", 0)
    assert result.exit_code == 0 and "only on generated rooms" in result.output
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


@pytest.mark.parametrize("text", [False, True])
def test_quads_and_fractional_colours(text, tmp_path):
    columns = [(name, "f8") for name in ("x", "y", "z", "Red", "Green", "Blue")]
    vertices = np.array([(n % 2, n // 2, 0, 1, 0.2, 0) for n in range(5)], columns)
    faces = np.array([([0, 1, 3, 2],), ([2, 3, 4],)], [("vertex_index", "O")])
    PlyData([PlyElement.describe(vertices, "vertex"), PlyElement.describe(faces, "face")], text).write(
        tmp_path / "q.PLY"
    )
    mesh = read_scan_file(tmp_path / "q.PLY")
    assert mesh.faces.tolist() == [[0, 1, 3], [0, 3, 2], [2, 3, 4]] and mesh.rgb[0].tolist() == [255, 51, 0]


def test_a_textured_obj_keeps_its_vertices_and_takes_its_colours(tmp_path):
    for name, colour in (("a", "red"), ("b", "blue")):
        Image.new("RGB", (4, 4), colour).save(tmp_path / f"{name}.png")
    (tmp_path / "m.mtl").write_text("newmtl a\nmap_Kd a.png\nnewmtl b\nmap_Kd b.png\n")
    points = "".join(f"v {x} {y} 0\n" for x, y in [(0, 0), (1, 0), (1, 1), (0, 1), (5, 0), (6, 0), (6, 1), (7, 7)])
    faces = "usemtl a\nf 1/1 2/2 3/1 4/2\nusemtl b\nf 5/1 6/2 7/1\n"
    (tmp_path / "m.obj").write_text(f"\ufeffmtllib m.mtl\n{points}vt 0 0\nvt 1 1\n{faces}", newline="\r\n")
    mesh = read_scan_file(tmp_path / "m.obj")
    assert mesh.xyz[:, 0].tolist() == [0, 1, 1, 0, 5, 6, 6, 7] and len(mesh.faces) == 3
    assert mesh.rgb.tolist() == [[255, 0, 0]] * 4 + [[0, 0, 255]] * 4
    scene = trimesh.load_scene(tmp_path / "m.obj").apply_translation([0, 0, 2])
    scene.export(tmp_path / "m.glb")
    mesh = read_scan_file(tmp_path / "m.glb")
    assert (mesh.xyz[:, 2] == 2).all() and np.array_equal(mesh.rgb[:, 0] > 0, mesh.xyz[:, 0] < 2)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy scan\r\n1.5,2,3,10,20,30\r\n\r\n4,5.5,6,40,50,60\r\n",
        "X;Y;Z;R;G;B\n1,5;2;3;10;20;30\n4;5,5;6;40;50;60",
        "1,5\t2\t3\t10\t20\t30\n4\t5,5\t6\t40\t50\t60",
        "2\n1.5 2 3 -900 10 20 30\n4 5.5 6 70 40 50 60\n",
        "1.5 2 3 10 20 30 255\n4 5.5 6 40 50 60 255\n",
        "1.5, 2, 3, 0, 0, 1, 10, 20, 30\n4, 5.5, 6, 0, 1, 0, 40, 50, 60\n",
        "Scan of 2024 01 02\nname,x,y,z,r,g,b\np1,1.5,2,3,10,20,30\np2,4,5.5,6,40,50,60\n",
        "//id,blue,green,red,z,y,x\n1,30,20,10,3,2,1.5\n2,60,50,40,6,5.5,4\n",
    ],
)
def test_text_as_users_save_it(text, tmp_path):
    (tmp_path / "a.xyz").write_bytes(text.encode())
    mesh = read_scan_file(tmp_path / "a.xyz")
    assert np.hstack(mesh[:2]).tolist() == [[1.5, 2, 3, 10, 20, 30], [4, 5.5, 6, 40, 50, 60]]


@pytest.mark.parametrize("heading", ["", "x y z\n"])
def test_a_damaged_first_row_is_not_taken_for_a_title(heading, tmp_path):
    (tmp_path / "a.xyz").write_text(f"{heading}n/a 2 3\n4 5 6\n7 8 9\n")
    with pytest.raises(InputError, match=r"a\.xyz.*n/a"):
        read_scan_file(tmp_path / "a.xyz")


def test_every_real_scan_predicts(folder, real_data, tmp_path):
    assert predict(real_data / "scans", "--model", folder, "-o", tmp_path).exit_code == 0
    for path in real_data.glob("scans/*"):
        assert np.array_equal(read_mesh(tmp_path / path.name).xyz, read_mesh(path).xyz)


def test_an_array_is_segmented_as_its_file_is(model, room, tmp_path):
    found = model.segment(np.hstack([room.xyz, room.rgb / 255]), **ALL)
    expected = model.segment(save(tmp_path / "a.ply", room._replace(faces=NO_FACES)), **ALL)
    assert adjusted_rand_score(found.instance, expected.instance) == 1
