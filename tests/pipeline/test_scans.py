"""Generated rooms, the ScanNet reader, superpoints and the scene file."""

import json
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from plyfile import PlyData
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score

from superseg.pipeline.cli import main
from superseg.pipeline.data.scene import read_scene
from superseg.pipeline.datasets.generated.rooms import write_room
from superseg.pipeline.datasets.scannet import (
    CLASSES,
    LABEL_MAP,
    ScanNet,
    ScanNet200,
    read_label_map,
    read_scan,
    scan_files,
)
from superseg.pipeline.errors import InputError
from superseg.pipeline.io.mesh import read_mesh
from superseg.pipeline.jobs.store import Job, Work
from superseg.pipeline.settings import MeshSuperpointSettings
from superseg.pipeline.stages import prepare
from superseg.pipeline.superpoints.mesh import mesh_superpoints, segment_graph

NAME = "scene0000_00"


def official_labels(root):
    path = scan_files(root, NAME)[0].with_suffix(".labels.ply")
    return PlyData.read(path, known_list_len={"face": {"vertex_indices": 3}})["vertex"]["label"]


def test_the_real_scan_is_prepared_as_officially(real_data, tmp_path):
    root = real_data / "scannet"
    work = Work(Job("prepare", {}, {"raw": [str(root)]}, ""), tmp_path)
    prepare.run(work, ScanNet(), [NAME], {}, None)
    scene = read_scene(work.folder / f"{NAME}.parquet")
    segments = json.loads(scan_files(root, NAME)[1].read_text())["segIndices"]
    assert adjusted_rand_score(segments, scene.superpoint) >= 0.99
    assert np.array_equal(scene.label, official_labels(root))
    assert (len(np.unique(scene.instance)) - 1, len(scene.objects(list(CLASSES))[1])) == (67, 27)


def test_real_label_maps(real_data):
    assert read_label_map(real_data / "lists/scannetv2-labels.combined.crlf.tsv")["couch"] == 6
    with pytest.raises(InputError, match="not ScanNet v2"):
        read_label_map(real_data / "scannet_v1/scannet-labels.combined.tsv")


def test_rooms_are_seeded(raw_rooms, tmp_path):
    for seed in (3, 4):
        write_room(tmp_path, NAME, seed, 0.07)
        same = [
            a.read_bytes() == b.read_bytes() for a, b in zip(scan_files(tmp_path, NAME), scan_files(raw_rooms, NAME))
        ]
        assert same == [seed == 3] * 3


def test_rooms_look_like_scans(scenes, raw_rooms):
    assert np.array_equal(scenes[0].label, official_labels(raw_rooms))
    assert len(set(np.concatenate([scene.label for scene in scenes])) & set(CLASSES)) >= 8
    assert any((scene.instance == 0).any() for scene in scenes)
    assert all(len(np.unique(scene.instance[scene.label == 5])) >= 2 for scene in scenes if (scene.label == 7).any())
    touching, chair_colours = 0, []
    for number, scene in enumerate(scenes):
        faces = read_mesh(scan_files(raw_rooms, f"scene{number:04}_00")[0]).faces
        touching += ((scene.label[faces] == 5).any(1) & (scene.label[faces] == 7).any(1)).any()
        chair_colours.append(scene.rgb[scene.label == 5].mean(0))
        assert 0 < scene.xyz[scene.label == 2, 2].std() < 0.05
        underneath = KDTree(scene.xyz[scene.label == 2, :2]).query(scene.xyz[scene.label == 3, :2])[0]
        assert not len(underneath) or underneath.max() > 0.1  # No camera saw the floor under a cabinet.
    assert touching >= 2 and np.std(chair_colours, 0).mean() > 20


@given(random=st.integers(0, 999).map(np.random.default_rng), k=st.floats(0.01, 2), smallest=st.integers(1, 9))
def test_graph_segmentation_follows_the_plain_algorithm(random, k, smallest):
    edges, weights = random.integers(0, 40, (90, 2), np.int32), random.integers(0, 32, 90).astype(np.float32) / 32
    part, limit = np.arange(40), np.full(40, k, np.float32)
    for second_sweep in (False, True):
        for edge in np.argsort(weights, kind="stable"):
            (a, b), size = part[edges[edge]], np.bincount(part, minlength=40)
            if a != b and (min(size[[a, b]]) < smallest if second_sweep else weights[edge] <= min(limit[[a, b]])):
                part[part == b], limit[a] = a, weights[edge] + np.float32(k) / np.float32(size[a] + size[b])
    assert np.array_equal(segment_graph(40, edges, weights, k, smallest), pd.factorize(part)[0])


def test_degenerate_faces_and_loose_vertices_disturb_nothing(raw_rooms):
    mesh = read_mesh(scan_files(raw_rooms, NAME)[0])
    faces = np.vstack([mesh.faces, np.array([[5, 5, 5]], np.int32)])
    damaged = mesh._replace(xyz=np.vstack([mesh.xyz, mesh.xyz[:1]]), faces=faces)
    clean, found = mesh_superpoints(mesh, MeshSuperpointSettings()), mesh_superpoints(damaged, MeshSuperpointSettings())
    assert found.tolist() == [*clean, clean.max() + 1]


def superpoints(scan, output):
    return CliRunner().invoke(main, ["superpoints", str(scan), "-o", str(output)], catch_exceptions=False)


@pytest.mark.parametrize("form", [{}, {"text": True}, {"byte_order": ">"}])
def test_the_superpoints_command(form, raw_rooms, scenes, tmp_path):
    PlyData(PlyData.read(scan_files(raw_rooms, NAME)[0]).elements, **form).write(tmp_path / "scan.ply")
    assert superpoints(tmp_path / "scan.ply", tmp_path / "out.parquet").exit_code == 0
    frame, scene = pd.read_parquet(tmp_path / "out.parquet"), scenes[0]
    assert list(frame) == ["x", "y", "z", "red", "green", "blue", "superpoint"]
    assert np.array_equal(frame, np.column_stack([scene.xyz, scene.rgb, scene.superpoint]))
    assert json.loads(pq.read_schema(tmp_path / "out.parquet").metadata[b"superseg"]) == {
        "format": "scene",
        "version": 1,
        "superpoints": {"method": "segmentator", "threshold": 0.01, "min_points": 20},
    }


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-50],
        lambda data: b"<html>404</html>",
        lambda data: data.replace(b"element vertex ", b"element vertex 100000", 1),
        lambda data: data[:-4] + b"\xff\xff\xff\x7f",
    ],
)
def test_a_bad_mesh_gets_one_line_naming_it(damage, raw_rooms, tmp_path):
    (tmp_path / "bad.ply").write_bytes(damage(scan_files(raw_rooms, NAME)[0].read_bytes()))
    result = superpoints(tmp_path / "bad.ply", tmp_path / "out.parquet")
    assert result.exit_code == 1 and "bad.ply: " in result.output and result.output.count("\n") == 1
    assert not (tmp_path / "out.parquet").exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (1, '"segIndices":[', '"segIndices":[0,', "segs.json: .* segment ids for"),
        (2, "Aggregator.v2", "Aggregator.v1", "aggregation.json: .* v1"),
        (2, "segGroups", "groups", "aggregation.json: 'segGroups' is missing"),
    ],
)
def test_bad_annotations_name_their_file(file, old, new, message, raw_rooms, tmp_path):
    shutil.copytree(raw_rooms / "scans" / NAME, tmp_path / "scans" / NAME)
    path = scan_files(tmp_path, NAME)[file]
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_scan(tmp_path, NAME, read_label_map(raw_rooms / LABEL_MAP))


def test_a_label_map_saved_by_a_spreadsheet(raw_rooms, tmp_path):
    text = (raw_rooms / LABEL_MAP).read_text().upper().replace("\t", ";").replace("\n", "\r\n;;;\r\n")
    (tmp_path / "map.tsv").write_bytes(f"\ufeffLabels\r\n{text}".encode())
    assert read_label_map(tmp_path / "map.tsv") == read_label_map(raw_rooms / LABEL_MAP)


@pytest.mark.parametrize(
    ("entry", "fault"), [("floor\tfloor\t50", "has an id out of range"), ("lava\tlava\t2", "is not in the label map")]
)
def test_doubled_objects_and_labels_without_an_id_are_reported(entry, fault, raw_rooms, scenes, tmp_path):
    root = shutil.copytree(raw_rooms, tmp_path / "raw")
    path = scan_files(root, NAME)[2]
    listed = json.loads(path.read_text())
    path.write_text(json.dumps(listed | {"segGroups": listed["segGroups"] * 2}))
    (root / LABEL_MAP).write_text((root / LABEL_MAP).read_text().replace("floor\tfloor\t2", entry))
    _, label, instance, *_ = read_scan(root, NAME, read_label_map(root / LABEL_MAP), (repairs := []).append)
    assert np.array_equal([label, instance], np.array([scenes[0].label, scenes[0].instance]) * (scenes[0].label != 2))
    assert "listed twice" in repairs[0] and f"'floor' {fault}" in repairs[1]


def test_scannet200_on_the_real_scan(real_data):
    classes, groups, root = ScanNet200().classes, ScanNet200().groups(), real_data / "scannet"
    assert [len(classes), *map(len, groups.values())] == [198, 64, 68, 66] and classes[2] == "chair"
    label_map = read_label_map(real_data / "lists/scannetv2-labels.combined.crlf.tsv", "id")
    assert all(label_map.get(name, number) == number for number, name in classes.items())
    label = read_scan(root, NAME, label_map)[1]
    assert np.array_equal(label == 3, official_labels(root) == 2) and len(set(label) & set(classes)) > 18
