"""Scan files as users bring them: each gives the room, or a message that names the cause."""

import io
import json
import logging
import struct

import laspy
import numpy as np
import pye57
import pyproj
import pytest
import trimesh
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from plyfile import PlyData, PlyElement
from pypcd4 import Encoding, PointCloud

from superseg.pipeline.cli import main
from superseg.pipeline.data.scene import read_scene
from superseg.pipeline.errors import InputError
from superseg.pipeline.io.formats import read_scan_file
from superseg.pipeline.io.mesh import NO_FACES, Mesh, write_mesh
from superseg.pipeline.io.scans import load_scan
from superseg.pipeline.settings import ScanOptions

from ..cases import box_room

XYZ, RGB = box_room()
INTENSITY, LABEL = np.arange(len(XYZ)) % 200 + 20, np.arange(len(XYZ)) % 3
RED, BLUE = [200, 30, 30], [30, 60, 200]


def loaded(path, **options):
    return load_scan(path, ScanOptions(**options))


def assert_is_the_room(scan, tolerance=1e-3):
    np.testing.assert_allclose(scan.mesh.xyz[scan.row], XYZ - XYZ.min(0), atol=tolerance)
    assert np.array_equal(scan.file.mesh.rgb, RGB)


def as_text(path, *columns, heading="", separator=" "):
    np.savetxt(path, np.column_stack(columns), "%.10g", separator, header=heading, comments="")
    return path


def as_ply(path, comments=(), faces=(), **columns):
    vertices = PlyElement.describe(np.rec.fromarrays(list(columns.values()), names=list(columns)), "vertex")
    PlyData([vertices, *faces], comments=comments).write(path)
    return path


def two_colours():
    """Blue on the left, and red on the right."""
    Image.fromarray(np.uint8([[BLUE, RED]])).save(file := io.BytesIO(), "png")
    return file.getvalue()


def as_glb(path, attributes, node=None, material=None, **more):
    """One cloud. Integers are normalized."""
    types, chunks, accessors = {"int16": 5122, "uint8": 5121, "uint16": 5123, "float32": 5126}, [], []
    for values in attributes.values():
        accessors.append({"bufferView": len(chunks), "componentType": types[values.dtype.name], "count": len(values)})
        accessors[-1] |= {"type": f"VEC{values.shape[1]}", "normalized": values.dtype.kind != "f"}
        chunks.append(values.tobytes())
    chunks.append(two_colours())
    starts = np.cumsum([0, *map(len, chunks)]).tolist()
    part = {"mode": 0, "attributes": {name: number for number, name in enumerate(attributes)}, "material": 0}
    gltf = more | {
        "scenes": [{"nodes": [0]}],
        "nodes": [{"children": [1]} | (node or {}), {"mesh": 0}],
        "meshes": [{"primitives": [part]}],
        "materials": [{"pbrMetallicRoughness": material or {}}],
        "textures": [{"source": 0}],
        "images": [{"bufferView": len(accessors)}],
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteOffset": a, "byteLength": len(c)} for a, c in zip(starts, chunks)],
        "buffers": [{"byteLength": starts[-1]}],
    }
    text, binary = json.dumps(gltf).encode(), b"".join(chunks)
    header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
    path.write_bytes(header + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary)
    return path


@pytest.mark.parametrize("text", [False, True])
def test_quads_and_fractional_colours(text, tmp_path):
    columns = [(name, "f8") for name in ("x", "y", "z", "Red", "Green", "Blue")]
    vertices = np.array([(n % 2, n // 2, 0, 1, 0.2, 0) for n in range(5)], columns)
    faces = np.array([([0, 1, 3, 2],), ([2, 3, 4],)], [("vertex_index", "O")])
    PlyData([PlyElement.describe(vertices, "vertex"), PlyElement.describe(faces, "face")], text).write(
        tmp_path / "q.PLY"
    )
    mesh = read_scan_file(tmp_path / "q.PLY").mesh
    assert mesh.faces.tolist() == [[0, 1, 3], [0, 3, 2], [2, 3, 4]] and mesh.rgb[0].tolist() == [255, 51, 0]


def test_a_textured_obj_keeps_its_vertices_and_takes_its_colours(tmp_path):
    for name, colour in (("a", "red"), ("b", "blue")):
        Image.new("RGB", (4, 4), colour).save(tmp_path / f"{name}.png")
    (tmp_path / "m.mtl").write_text("newmtl a\nmap_Kd a.png\nnewmtl b\nmap_Kd b.png\n")
    points = "".join(f"v {x} {y} 0\n" for x, y in [(0, 0), (1, 0), (1, 1), (0, 1), (5, 0), (6, 0), (6, 1), (7, 7)])
    faces = "usemtl a\nf 1/1 2/2 3/1 4/2\nusemtl b\nf 5/1 6/2 7/1\n"
    (tmp_path / "m.obj").write_text(f"\ufeffmtllib m.mtl\n{points}vt 0 0\nvt 1 1\n{faces}", newline="\r\n")
    mesh = read_scan_file(tmp_path / "m.obj").mesh
    assert mesh.xyz[:, 0].tolist() == [0, 1, 1, 0, 5, 6, 6, 7] and len(mesh.faces) == 3
    assert mesh.rgb.tolist() == [[255, 0, 0]] * 4 + [[0, 0, 255]] * 3 + [[128] * 3]  # The last is in no face.
    scene = trimesh.load_scene(tmp_path / "m.obj").apply_translation([0, 0, 2])
    scene.export(tmp_path / "m.glb")
    mesh = read_scan_file(tmp_path / "m.glb").mesh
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
    mesh = read_scan_file(tmp_path / "a.xyz").mesh
    assert np.hstack(mesh[:2]).tolist() == [[1.5, 2, 3, 10, 20, 30], [4, 5.5, 6, 40, 50, 60]]


@pytest.mark.parametrize("heading", ["", "x y z\n"])
def test_a_damaged_first_row_is_not_taken_for_a_title(heading, tmp_path):
    (tmp_path / "a.xyz").write_text(f"{heading}n/a 2 3\n4 5 6\n7 8 9\n")
    with pytest.raises(InputError, match=r"a\.xyz.*n/a"):
        read_scan_file(tmp_path / "a.xyz")


@pytest.mark.parametrize(
    "row", ["p1 1 2 3 9 9 9", "#REF! 2 3 9 9 9", "#N/A 2 3 9 9 9", "1 2 3 9 9", " ".join(["#REF!"] * 6)]
)
@pytest.mark.parametrize("place", [0, 500])
def test_a_damaged_row_is_named_and_never_dropped(row, place, tmp_path):
    lines = as_text(path := tmp_path / "a.txt", XYZ, RGB).read_text().splitlines()
    path.write_text("\n".join([*lines[:place], row, *lines[place:]]))
    with pytest.raises(InputError, match=rf"a.txt: line {place + 1} is not a row of numbers.*{row}"):
        loaded(path)


@pytest.mark.parametrize(
    ("name", "columns", "heading", "separator"),
    [
        ("a.txt", (XYZ, RGB * 257.0), "", " "),
        ("a.csv", (XYZ, RGB * 257.0), '"X","Y","Z","Red","Green","Blue"', ","),
        ("a.csv", (XYZ, INTENSITY, RGB, LABEL), "X [m],Y [m],Z [m],Intensity,R,G,B,Class", ","),
        ("a.txt", (XYZ * 1000, RGB), "// X (mm) Y (mm) Z (mm) R G B", " "),
        ("a.pts", (XYZ, INTENSITY, RGB), str(len(XYZ)), " "),
        ("a.txt", (XYZ, INTENSITY / 256, RGB), "", "\t"),
        ("a.txt", (XYZ, RGB / 255, np.eye(3)[LABEL]), "", " "),
    ],
)
def test_columns_are_read_by_what_the_file_states(name, columns, heading, separator, tmp_path):
    assert_is_the_room(loaded(as_text(tmp_path / name, *columns, heading=heading, separator=separator)))


@pytest.mark.parametrize(
    ("columns", "heading", "names"),
    [
        ((XYZ, INTENSITY, RGB, LABEL), "", "x,y,z,_,r,g,b,_"),
        ((XYZ, RGB, LABEL), "", "X, Y, Z, Red, Green, Blue, label"),
        ((np.arange(len(XYZ)), XYZ, RGB), "", "id,x,y,z,r,g,b"),
        ((XYZ[:, ::-1], RGB), "h,n,e,r,g,b", "z,y,x,r,g,b"),
    ],
)
def test_ambiguous_columns_are_refused_until_they_are_named(columns, heading, names, tmp_path):
    path = as_text(tmp_path / "a.csv", *columns, heading=heading, separator=",")
    with pytest.raises(InputError, match="set --columns"):
        loaded(path)
    assert_is_the_room(loaded(path, columns=names))


@given(
    separator=st.sampled_from([" ", "\t", ",", ";", ", ", "|"]),
    newline=st.sampled_from(["\n", "\r\n", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Küche, second floor\n\n", "# 1 2 3\n", "Report,,,,,\n"]),
    heading=st.booleans(),
    decimal=st.sampled_from(".,"),
)
def test_any_way_of_saving_text_gives_the_same_points(
    separator, newline, encoding, title, heading, decimal, tmp_path_factory
):
    rows = [[f"{value:.10g}" for value in row] for row in np.hstack([XYZ, RGB])[::20]]
    rows = [[cell.replace(".", "." if "," in separator else decimal) for cell in row] for row in rows]
    text = title + newline.join(map(separator.join, [[*"XYZRGB"]] * heading + rows))
    (path := tmp_path_factory.mktemp("text") / "a.txt").write_bytes(text.encode(encoding))
    np.testing.assert_allclose(np.hstack(read_scan_file(path).mesh[:2]), np.hstack([XYZ, RGB])[::20])


def test_each_station_of_a_pts_file_follows_its_count(tmp_path):
    lines = as_text(path := tmp_path / "a.pts", XYZ, -INTENSITY, RGB).read_text().splitlines()
    path.write_text("\n".join(["400", *lines[:400], str(len(lines) - 400), *lines[400:]]))
    assert_is_the_room(loaded(path))


@pytest.mark.parametrize(
    ("old", "new"), [(b"\nelement", "\ncomment Küche, 午後\nelement".encode()), (b"\nproperty", b"\r\n\n  PROPERTY")]
)
def test_ply_headers_that_other_programs_read(old, new, tmp_path):
    write_mesh(path := tmp_path / "a.ply", Mesh(XYZ, RGB, NO_FACES))
    path.write_bytes(path.read_bytes().replace(old, new))
    assert_is_the_room(loaded(path))


def test_a_splats_colours(tmp_path):
    harmonics = {f"f_dc_{n}": np.float32((RGB[:, n] / 255 - 0.5) / 0.2820948) for n in range(3)}
    assert_is_the_room(loaded(as_ply(tmp_path / "a.ply", **dict(zip("xyz", XYZ.T)), **harmonics)))


def test_a_textured_ply_and_missing_textures(tmp_path, caplog):
    faces = np.array([([0, 1, 2], [0.75, 0.5] * 2 + [0.25, 0.5])], [("vertex_indices", "i4", 3), ("texcoord", "f4", 6)])
    path = as_ply(
        tmp_path / "a.ply", ["TextureFile Two.png"], [PlyElement.describe(faces, "face")], **dict(zip("xyz", np.eye(3)))
    )
    (tmp_path / "a.obj").write_text("mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n")
    (tmp_path / "a.mtl").write_text("newmtl m\nmap_Kd absent.png\n")
    with caplog.at_level(logging.WARNING):
        assert all(loaded(scan).describe().endswith("no colours") for scan in (path, tmp_path / "a.obj"))
    assert "Two.png is missing" in caplog.text and "absent.png is missing" in caplog.text
    (tmp_path / "two.PNG").write_bytes(two_colours())
    assert read_scan_file(path).mesh.rgb.tolist() == [RED, RED, BLUE]


@pytest.mark.parametrize("dtype", [np.float32, np.uint16, np.uint8])
def test_a_quantized_glb_with_linear_colours(dtype, tmp_path):
    linear = np.where(RGB <= 10, RGB / 255 / 12.92, ((RGB / 255 + 0.055) / 1.055) ** 2.4)
    colours = {np.float32: linear, np.uint16: np.rint(linear * 65535), np.uint8: RGB}[dtype].astype(dtype)
    attributes = {"POSITION": np.int16(np.rint(XYZ / 5 * 32767)), "COLOR_0": colours}
    scan = loaded(as_glb(tmp_path / "a.glb", attributes, {"scale": [5] * 3, "rotation": [-(0.5**0.5), 0, 0, 0.5**0.5]}))
    assert_is_the_room(scan)
    assert scan.up == "y"


@pytest.mark.parametrize(
    ("transform", "colour"),
    [({}, BLUE), ({"scale": [16, 16]}, RED), ({"offset": [1.5, 0]}, RED), ({"rotation": np.pi / 2}, RED)],
)
def test_a_glbs_texture_transform(transform, colour, tmp_path):
    attributes = {"POSITION": np.float32(XYZ), "TEXCOORD_0": np.float32([[0.75 / 16, 0.7]] * len(XYZ))}
    material = {"baseColorTexture": {"index": 0, "extensions": {"KHR_texture_transform": transform}}}
    assert (read_scan_file(as_glb(tmp_path / "a.glb", attributes, material=material)).mesh.rgb == colour).all()


def test_a_compressed_glb_is_refused(tmp_path):
    with pytest.raises(InputError, match="without compression"):
        loaded(
            as_glb(tmp_path / "a.glb", {"POSITION": np.float32(XYZ)}, extensionsRequired=["EXT_meshopt_compression"])
        )


@pytest.mark.parametrize(
    ("version", "system", "metres"),
    [
        ("1.4", "EPSG:2263", [1200 / 3937] * 3),
        ("1.2", "EPSG:2263", [1200 / 3937] * 3),
        ("1.4", "EPSG:32618+6360", [1, 1, 1200 / 3937]),
    ],
)
def test_a_las_file_is_in_the_units_of_its_coordinate_system(version, system, metres, tmp_path):
    las = laspy.create(point_format=7 if version == "1.4" else 2, file_version=version)
    las.header.add_crs(pyproj.CRS(system))
    las.header.scales = [1e-4] * 3
    (las.x, las.y, las.z), (las.red, las.green, las.blue) = (XYZ / metres).T, RGB.T.astype(np.uint16) * 257
    las.write(tmp_path / "a.las")
    assert_is_the_room(loaded(tmp_path / "a.las"))


@pytest.mark.parametrize("encoding", [Encoding.ASCII, Encoding.BINARY, Encoding.BINARY_COMPRESSED])
def test_pcd(encoding, tmp_path):
    packed = RGB.astype(np.uint32) @ np.uint32([2**16, 2**8, 1])
    colours, kind = (packed, np.uint32) if encoding == Encoding.ASCII else (packed.view(np.float32), np.float32)
    PointCloud.from_points([*XYZ.T, colours], (*"xyz", "rgb"), [np.float32] * 3 + [kind]).save(
        tmp_path / "a.pcd", encoding
    )
    assert_is_the_room(loaded(tmp_path / "a.pcd"))


def test_each_station_of_an_e57_file_is_put_where_it_stood(tmp_path):
    with pye57.E57(str(tmp_path / "a.e57"), "w") as file:
        for rows, place in ((slice(400), [0.0, 0, 0]), (slice(400, None), [1.0, 2, 0.5])):
            names = [f"cartesian{axis}" for axis in "XYZ"] + ["colorRed", "colorGreen", "colorBlue"]
            file.write_scan_raw(dict(zip(names, [*(XYZ[rows] - place).T, *RGB[rows].T])), translation=np.array(place))
    assert_is_the_room(loaded(tmp_path / "a.e57"))


def test_numpy_arrays_but_no_pickles(tmp_path):
    for array in (np.float32(np.hstack([XYZ, RGB])), np.rec.fromarrays([*XYZ.T, *RGB.T], names="X,Y,Z,R,G,B")):
        np.save(tmp_path / "a.npy", array)
        assert_is_the_room(loaded(tmp_path / "a.npy"))
    np.save(tmp_path / "a.npy", np.array([{"x": 1}]))
    with pytest.raises(InputError, match="not a valid NumPy file"):
        loaded(tmp_path / "a.npy")


@pytest.mark.parametrize("suffix", [".pcd", ".e57", ".npy", ".glb", ".las", ".ply", ".txt"])
def test_junk_gets_our_own_message(suffix, tmp_path):
    (path := tmp_path / f"a{suffix}").write_bytes(np.random.default_rng(0).bytes(5000))
    with pytest.raises(InputError, match=r"not a valid \w+ file|no PLY header|is a row of x, y and z"):
        loaded(path)


@pytest.mark.parametrize(("units", "factor"), [("ft", 1 / 0.3048), ("cm", 100), ("in", 1 / 0.0254)])
def test_a_room_in_another_unit_is_refused_until_the_unit_is_given(units, factor, tmp_path):
    with pytest.raises(InputError, match="set --units"):
        loaded(path := as_text(tmp_path / "a.xyz", XYZ * factor, RGB))
    assert_is_the_room(loaded(path, units=units))
    result = CliRunner().invoke(main, ["superpoints", str(path), "--units", units, "-o", str(tmp_path / "a.parquet")])
    assert result.exit_code == 0
    np.testing.assert_allclose(read_scene(tmp_path / "a.parquet").xyz, XYZ, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_survey_coordinates_that_went_through_float32_are_refused(dtype):
    with pytest.raises(InputError, match=r"steps of 0.5 m"):
        loaded(np.float32(XYZ + np.array([500_000, 5_000_000, 0])).astype(dtype))
