"""A user's labelled PLY files, and superpoints on real clouds."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from superseg.pipeline.data.scene import Scene
from superseg.pipeline.data.split import Split
from superseg.pipeline.datasets.own import OwnScans, read_labelled
from superseg.pipeline.datasets.rooms import room_of
from superseg.pipeline.datasets.scannet import CLASSES
from superseg.pipeline.errors import InputError
from superseg.pipeline.io.mesh import NO_FACES, Mesh, write_mesh
from superseg.pipeline.jobs.runner import run_job
from superseg.pipeline.scoring.ceiling import ceiling_shares
from superseg.pipeline.settings import CloudSuperpointSettings
from superseg.pipeline.superpoints.cloud import cloud_superpoints
from superseg.workflow.planner.plan import Plan

from ..plans import STORE
from ..project import Project


def write_points(path, **properties):
    xyz = np.arange(len(next(iter(properties.values()))), dtype=np.float32)[:, None].repeat(3, 1) / 2
    write_mesh(path, Mesh(xyz, np.zeros(xyz.shape, np.uint8), NO_FACES), **properties)
    return path


def objects_of(path, **labels):
    labels = OwnScans(**labels)
    scan, *annotation = read_labelled(path, labels)
    return Scene(*scan.mesh[:2], np.zeros(len(scan.row), int), *annotation).objects(list(labels.classes))


@given(
    classes=st.lists(st.integers(-(2**31) + 1, 2**31 - 1) | st.just(0), min_size=3, max_size=3, unique=True),
    ids=st.lists(st.integers(1, 2**32 - 1), min_size=2, max_size=2, unique=True),
)
def test_any_ids_give_the_same_objects(classes, ids, tmp_path_factory):
    label, instance = np.array(classes, np.int32)[[0, 0, 0, 1, 2]], np.array(ids, np.uint32)[[0, 0, 1, 0, 0]]
    path = write_points(tmp_path_factory.mktemp("ids") / "a.ply", label=label, instance=instance)
    owner, kinds = objects_of(path, classes=dict(zip(classes[:2], "ab")))
    assert pd.factorize(owner)[0].tolist() == [0, 0, 1, 2, 3] and owner[4] == -1
    assert [sorted(classes[:2])[kind] for kind in kinds[owner[:4]]] == [classes[0]] * 3 + [classes[1]]
    assert len(kinds) == 3


def test_instance_0_of_a_class_is_asked_about(tmp_path):
    path = write_points(tmp_path / "a.ply", scalar_Label=np.float32([5, 5, 5]), Instance=np.int8([0, 1, -1]))
    with pytest.raises(InputError, match=r"a.ply: points of class chair have the instance id 0.*no_instance"):
        objects_of(path, classes={5: "chair"})
    assert objects_of(path, classes={5: "chair"}, no_instance=[0])[0].tolist() == [-1, 0, -1]
    assert objects_of(path, classes={5: "chair"}, no_instance=[])[0].tolist() == [0, 1, -1]
    with pytest.raises(InputError, match=r"a.ply: its points have no property object, only x, y"):
        objects_of(path, classes={5: "chair"}, instance_property="object")


def test_the_ceiling_of_a_case_worked_by_hand():
    instance, superpoint = np.repeat([1, 2, 3], [200, 128, 99]), np.repeat([0, 1, 2], [256, 72, 99])
    scene = Scene(np.zeros((427, 3)), np.zeros((427, 3)), superpoint, np.full(427, 5), instance)
    assert ceiling_shares(scene, [5]).tolist() == [6 / 9, 2 / 9]  # IoU 200 / 256 and 72 / 128; the third is too small


def test_the_ceiling_on_real_clouds(real_data):
    shares, counts = [], []
    for path in sorted(real_data.glob("labelled_clouds/*.ply")):
        scan, *annotation = read_labelled(path, OwnScans(classes=CLASSES))
        superpoint = cloud_superpoints(*scan.mesh[:2], CloudSuperpointSettings())[scan.row]
        shares.append(ceiling_shares(Scene(*scan.file.mesh[:2], superpoint, *annotation), list(CLASSES)))
        counts.append(superpoint.max() + 1)
    assert np.concatenate(shares).mean() >= 0.85 and np.mean(counts) <= 1500 and len(counts) == 17


@pytest.fixture
def own(scenes, tmp_path):
    names = ["my room {0}", "=a&b_%", '"it\'s" <script>', "other"]
    for name, scene in zip(names, scenes):
        label, instance = (scene.label.astype(np.int32) - 5) * 1000, scene.instance.astype(np.int32) * 7
        write_mesh(tmp_path / f"{name}.PLY", Mesh(scene.xyz, scene.rgb, NO_FACES), label=label, instance=instance)
    (tmp_path / "train.txt").write_text(f"{names[0]}.PLY\nother\n")
    classes = {0: "<script>chair", 2000: "=table & 5%", 77: "ghost"}
    return {"folder": str(tmp_path), "classes": classes, "train": "train.txt", "val": names[1:3], "name": "<b>lab_1"}


def test_every_ablation_is_planned_on_own_scans_and_no_benchmark_is(own, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = Plan({"preset": "paper", "data": {"own": own}})
    assert plan.outputs("all_ablations") and len(plan.sheets) == 8 and "spformer_2" in plan.unavailable
    assert not any(entry.as_published for s in plan.sheets.values() for line in s.lines for entry in line.entries)
    with pytest.raises(InputError, match="also trained on: other"):
        Plan({"preset": "paper", "data": {"own": own | {"val": ["other"]}}})
    with pytest.raises(InputError, match=r"lacks 1 files: gone.ply"):
        Plan({"preset": "paper", "data": {"own": own | {"val": ["gone"]}}})


def test_which_scans_share_a_room(own, tmp_path, elsewhere):
    for name in ("scene_00", "scene_01", "scene0000_00_vh_clean_2", "scene0000_01_vh_clean_2", "101"):
        write_points(tmp_path / f"{name}.ply", label=np.int8([5]))

    def plan(train, val, **more):
        return Plan({"preset": "paper", "data": {"own": own | {"train": train, "val": val} | more}})

    assert plan(["scene_00", 101], ["scene_01"]).jobs.dataset("own").train == ["101", "scene_00"]
    with pytest.raises(InputError, match="also trained on: scene0000_01"):
        plan(["scene0000_00_vh_clean_2"], ["scene0000_01_vh_clean_2"])
    with pytest.raises(InputError, match="also trained on: scene_01"):
        plan([101], ["scene_01"], rooms=[[101, "scene_01.ply"]])
    (source,) = plan([101], ["scene_00", "scene_01"], rooms=[["scene_00", "scene_01"]]).sheets["spformer_5"].sources
    assert room_of("scene_00", source.rooms) == room_of("scene_01", source.rooms)


def prepared(folder, options=None, **scans):
    """Runs the stages up to the check, for a training scan and a validation scan."""
    for name, (mesh, label, instance) in scans.items():
        write_mesh(folder / f"{name}.ply", mesh, name, label=np.float32(label), instance=np.float32(instance))
    own = {"folder": folder, "classes": {5: "chair", 7: "table"}, "train": ["train"], "val": ["val"]} | (options or {})
    plan = Plan({"preset": "screen", "data": {"own": own}})
    (check,) = {check for checks in plan.jobs.checks.values() for check in checks}
    for training in plan.jobs.trials.keys() - {plan.models["rooms"].train}:
        assert check in plan.needs(training)
    for job in plan.graph.pending([check]):
        run_job(plan.graph.jobs[job], STORE)
    return Split([STORE / plan.graph.jobs[check].inputs["scenes"][0]])[0]


@pytest.fixture
def two(scenes, elsewhere):
    return [(Mesh(scene.xyz, scene.rgb, NO_FACES), scene.label, scene.instance) for scene in scenes[:2]]


def test_units_axes_stray_faces_and_nan_labels_give_the_same_scene(two, tmp_path):
    (mesh, label, instance), val = two
    expected, unlabelled = prepared(tmp_path, train=two[0], val=val), ~np.isin(label, (5, 7))
    odd = Mesh(np.float64(mesh.xyz[:, [0, 2, 1]]) * [100, 100, -100], mesh.rgb, np.arange(150).reshape(50, 3))
    train = odd, *(np.where(unlabelled, np.nan, values) for values in (label, instance))
    with pytest.raises(InputError, match=r"train.ply: at .* set data.own.units"):
        prepared(tmp_path, train=train, val=val)
    found = prepared(tmp_path, {"units": "CM"}, train=train, val=(val[0]._replace(xyz=val[0].xyz * 100), *val[1:]))
    np.testing.assert_allclose(found.xyz, expected.xyz, atol=1e-5)
    assert np.array_equal(found.objects([5, 7])[0], expected.objects([5, 7])[0])
    assert found.superpoint.max() == pytest.approx(expected.superpoint.max(), rel=0.05)


@pytest.mark.parametrize("side", ["training", "validation"])
def test_scans_without_an_object_of_a_listed_class_stop_the_run(side, two, tmp_path):
    bare = two[0][0], two[0][1] + 100, two[0][2]
    train, val = (bare, two[1]) if side == "training" else (two[1], bare)
    with pytest.raises(InputError, match=f"The {side} scans hold no object.*labels 101, 102"):
        prepared(tmp_path, train=train, val=val)


def test_a_copy_is_found_by_its_points(two, tmp_path):
    mesh, label, instance = two[0]
    copy = mesh._replace(xyz=(mesh.xyz + 3).round(3)[::-1], rgb=mesh.rgb[::-1]), label[::-1], instance[::-1]
    with pytest.raises(InputError, match=r"copies of training scans: val \(of train\)"):
        prepared(tmp_path, train=two[0], val=copy)


def test_own_scans_go_through_to_the_report_with_their_names_as_text(own, tmp_path):
    project = Project(tmp_path, preset="screen", data={"own": own}, report={"show_scans": True})
    for name in ("spformer_5", "spformer_6", "spformer_7", "spformer_8", *(f"queryformer_{n}" for n in (4, 5, 6, 7))):
        project.own_table({}, name=name)
    output = project.run("all_ablations")
    assert "superpoint ceiling 0.9" in output and "for want of ground truth: ghost" in output
    scores = json.loads((tmp_path / "results/screen/models/queryformer/scores.json").read_text())
    assert [name for name, own in scores["classes"].items() if own["mAP"] is not None] == [
        "<script>chair",
        "=table & 5%",
    ]
    page = (tmp_path / "results/screen/report.html").read_text()
    shown = [page, *(path.read_text() for path in tmp_path.glob("results/screen/*/*.*"))]
    assert len(shown) == 41 and not any("ScanNet" in text or "S3DIS" in text for text in shown)
    assert "<script" not in page and "<b>" not in page and page.count("&lt;script&gt;") >= 3 and "real scans" in page

    assert project.superseg("audit", "results/screen", "--export", "bundle.zip").exit_code == 0
    assert not any(name.endswith((".html", ".jpg")) for name in zipfile.ZipFile(tmp_path / "bundle.zip").namelist())
    project.config["report"] = {}
    project.run("all_ablations")
    assert "image/jpeg" in page and "image/jpeg" not in (tmp_path / "results/screen/report.html").read_text()
