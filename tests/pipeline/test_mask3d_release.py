"""Mask3D's checkpoints: importing them, naming them, and scoring them."""

import hashlib
import io
import os
import pickle
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from superseg.pipeline.api import Model
from superseg.pipeline.checkpoints import lightning
from superseg.pipeline.checkpoints.catalogue import RELEASES
from superseg.pipeline.checkpoints.unpickling import read_pickle
from superseg.pipeline.cli import main
from superseg.pipeline.datasets.s3dis import read_room, room_names
from superseg.pipeline.datasets.scannet import scan_files
from superseg.pipeline.errors import InputError
from superseg.pipeline.inference.model_folder import ModelFolder
from superseg.pipeline.io import download
from superseg.pipeline.io.mesh import NO_FACES, Mesh, write_mesh
from superseg.pipeline.scoring.submission import read_prediction
from superseg.workflow.planner.plan import Plan

from .. import mask3d_oracle as oracle
from ..oracle import FOLDER
from ..plans import NAMES
from ..project import Project
from ..server import Server

pytestmark = pytest.mark.usefixtures("elsewhere")
SMALL = {"model": {"num_queries": 10, "num_heads": 4}}


def superseg(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


def save(path, state=None, config=SMALL, rows=19, **others):
    state = dict(state or oracle.released("weights/"))
    for name in ("model.class_embed_head.weight", "model.class_embed_head.bias"):
        state[name] = state[name][torch.arange(rows) % len(state[name])]
    torch.save({"state_dict": state, "hyper_parameters": {"config": config}, **others}, path)
    return Path(path)


def test_the_released_trainers_file_gives_the_oracles_instances(real_data):
    assert superseg("import-checkpoint", real_data.parent / "oracles/mask3d_small.ckpt", "-o", "model").exit_code == 0
    predictor = Model("model").predictor
    for number in (0, 1):  # Its configuration keeps the best 100, and the oracle the best 35 of those.
        prediction = predictor(predictor.sampler(oracle.scene(number)))
        oracle.assert_instances(prediction, number, f"segments/scene{number}/predicted", subset=True)


@pytest.mark.parametrize(
    ("name", "rows", "classes", "inference"),
    [
        ("mask3d-scannet", 19, 18, (150, 500, 0.95)),
        ("mask3d-scannet200-benchmark", 201, 198, (150, 300, 0.95)),
        ("mask3d-s3dis-area3", 14, 13, (None, None, 0.6)),
    ],
)
def test_a_full_size_file_without_a_configuration_gets_the_releases_defaults(name, rows, classes, inference):
    keys = pd.read_csv(FOLDER / "mask3d_keys.tsv", sep="\t", keep_default_na=False, dtype=str)
    state = {
        key: torch.zeros([int(side) for side in re.findall(r"\d+", shape)], dtype=getattr(torch, dtype))
        for key, shape, dtype in keys.itertuples(index=False)
    }
    path = save(Path(RELEASES[name].file).name, state, {}, rows)
    assert superseg("import-checkpoint", path, "-o", "model").exit_code == 0
    model = ModelFolder.open("model")
    decoder = model.details["decoder"]
    assert (len(model.classes), decoder["queries"], decoder["heads"], decoder["passes"]) == (classes, 100, 8, 3)
    assert (model.inference.queries, model.inference.top_k, model.inference.eps) == inference
    assert decoder["superpoint_pooling"] == (classes != 13) == (model.caution is None)
    assert tuple(model.details["release"]["scores"]) == RELEASES[name].scores
    assert model.details["backbone"] == oracle.RECIPE.backbone.model_dump(mode="json")


class Runs:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_a_pickle_that_would_run_code_imports_and_runs_none():
    path = save("a.ckpt", callbacks=Runs(), config=SMALL | {"general": Runs()})
    assert superseg("import-checkpoint", path, "-o", "model").exit_code == 0 and not Path("ran").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rows": 30}, "it has 29 classes"),
        ({"rows": 14}, "which area of S3DIS"),
        ({"config": {"model": {"pre_norm": True}}}, "its model.pre_norm is True"),
        ({"config": {"model": {"num_queries": 10**9}}}, "over 10,000 queries"),
        ({"model.decoder_norm.bias": Runs()}, "decoder_norm.bias is not a plain tensor"),
        ({"model.decoder_norm.bias": torch.zeros(3)}, "wrong shape for decoder.heads.norm.bias"),
        ({"model.decoder_norm.bias": torch.zeros(1).expand(10**6, 10**6)}, "its tensors are over the limit"),
        ({"model.level_embed.weight": torch.zeros(3)}, "unknown tensors: decoder.level_embed"),
    ],
    ids=range(8),
)
def test_a_bad_file_gets_one_line_naming_it(changes, message):
    tensors = {key: value for key, value in changes.items() if key.startswith("model.")}
    save("bad.ckpt", oracle.released("weights/") | tensors, **({} if tensors else changes))
    assert re.fullmatch(
        f"Error: bad.ckpt: .*{message}.*\n", superseg("import-checkpoint", "bad.ckpt", "-o", "m").output
    )
    assert os.listdir() == ["bad.ckpt"]  # noqa: PTH208


def test_a_pickle_over_the_limit_is_not_unpacked(monkeypatch):
    monkeypatch.setattr(lightning, "MAX_PICKLE_BYTES", 1000)
    assert "pickle of up to 1,000 bytes" in superseg("import-checkpoint", save("a.ckpt"), "-o", "m").output


plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(st.text(), inner),
)


@given(value=plain, protocol=st.integers(2, 5))
def test_plain_values_are_read_as_pickle_reads_them(value, protocol):
    assert read_pickle(pickle.dumps([value, value], protocol)) == [value, value]


@given(seed=st.integers(0, 2**32 - 1))
def test_a_damaged_pickle_imports_or_is_refused_by_name(seed, tmp_path_factory):
    random, whole = np.random.default_rng(seed), io.BytesIO()
    torch.save(
        {"state_dict": {"model.class_embed_head.weight": torch.zeros(19, 2)}, "hyper_parameters": {"config": SMALL}},
        whole,
    )
    path = tmp_path_factory.mktemp("damaged") / "a.ckpt"
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            data = np.frombuffer(source.read(name), np.uint8).copy()
            if name.endswith(".pkl"):
                data[random.integers(len(data), size=2)] = random.integers(256, size=2)
            target.writestr(name, data.tobytes())
    assert superseg("import-checkpoint", path, "-o", path.with_name("m")).output.startswith(f"Error: {path}: ")


@pytest.fixture
def authors(tmp_path, monkeypatch):
    """A stand-in for their server, and an empty cache."""
    with Server() as server:
        monkeypatch.setenv("SUPERSEG_MASK3D_URL", server.url)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setattr(download, "PAUSE_SECONDS", 0)
        server.files["scannet/scannet_val.ckpt"] = save("upload.ckpt").read_bytes()
        server.faults["scannet/scannet_val.ckpt"] = ["cut", 503]
        yield server


def test_a_named_model_is_downloaded_once_through_a_broken_transfer(authors, raw_rooms):
    scan, data = scan_files(raw_rooms, NAMES[0])[0], authors.files["scannet/scannet_val.ckpt"]
    assert "Did you mean mask3d-scannet?" in superseg("predict", scan, "--model", "mask3d-scanet", "-o", "out").output
    assert "mask3d-scannet200" in superseg("models").output and not authors.requests
    result = superseg("predict", scan, "--model", "mask3d-scannet", "-o", "out")
    assert result.exit_code == 0 and "RWTH Aachen" in result.output and "ScanNet's terms" in result.output
    assert authors.requests[-1][1] > 0 and len(authors.requests) == 3
    assert ModelFolder.open("mask3d-scannet").details["source"]["sha256"] == hashlib.sha256(data).hexdigest()
    assert len(Model("mask3d-scannet").segment(scan).instance) > 1000 and len(authors.requests) == 3


def test_without_the_server_it_says_where_to_put_the_file(authors, raw_rooms):
    data = authors.files.pop("scannet/scannet_val.ckpt")
    with pytest.raises(InputError, match=r"get https://.*/scannet_val.ckpt in another way, and put it at") as advice:
        Model("mask3d-scannet")
    Path(str(advice.value).partition("put it at ")[2]).write_bytes(data)
    assert Model("mask3d-scannet").classes[5] == "chair"


def test_released_scores_names_and_files_each_on_its_own_data(authors, raw_rooms, raw_offices, tmp_path):
    scannet = {"folder": str(raw_rooms), "train": NAMES[:1], "val": NAMES[4:5], "test": []}
    data = {"scannet": scannet, "s3dis": {"folder": str(raw_offices), "subset": True}, "score_training_scenes": True}
    checkpoints = ["mask3d-scannet", str(save("area2_from_scratch.ckpt", rows=14))]
    submission = {"model": "mask3d-scannet", "min_confidence": 0.05}
    project = Project(tmp_path, preset="paper", data=data, checkpoints=checkpoints, submission=submission)
    project.config |= {"tracking": {"enabled": False}, "overrides": {}}
    project.run("released", "submission_val")
    assert len(authors.requests) == 3 and not project.records("train")
    table = pd.read_csv("results/paper/tables/released.csv").query("metric == 'mAP'")
    rows = table[["row", "split", "published"]].to_numpy().tolist()
    assert rows == [["mask3d-scannet", "val", 55.2], ["area2_from_scratch", "area2", 44.9]] and all(table["value"] >= 0)
    (scored,) = (record for record in project.records("predict") if record["label"] == "mask3d-scannet")
    assert (scored["settings"]["inference"]["queries"], scored["settings"]["eps"]) == (150, 0.95)

    model = ModelFolder.open("results/paper/models/released-area2_from_scratch")
    rooms = [
        read_room(raw_offices, name, print)[0].rgb / 255 for name in room_names(raw_offices) if "Area_2" not in name
    ]
    mean, square = (np.mean([(rgb**power).mean(0) for rgb in rooms], 0) for power in (1, 2))
    assert model.details["input"]["colour_mean"] == pytest.approx(mean) and model.caution is None
    assert model.details["input"]["colour_deviation"] == pytest.approx(np.sqrt(square - mean**2))

    listing = zipfile.ZipFile("results/paper/submission/mask3d-scannet_val.zip").read(f"{NAMES[4]}.txt")
    assert 0 < len(lines := listing.splitlines()) < 500 and min(float(line.split()[-1]) for line in lines) >= 0.05
    assert project.superseg("audit", "results/paper", "--predict").exit_code == 0


@pytest.mark.parametrize(
    ("checkpoint", "val", "refused"),
    [
        ("mask3d-scannet", "scene0011_00", False),
        ("mask3d-scannet", "scene0000_00", True),
        ("mask3d-scannet-benchmark", "scene0011_00", True),
        ("mine.ckpt", "scene0011_00", True),
    ],
)
def test_released_refuses_a_model_that_was_trained_on_the_scored_scenes(checkpoint, val, refused):
    save("mine.ckpt", config={"data": {"train_mode": "train_validation"}})
    scannet = {"url": "http://127.0.0.1:1", "accept_terms": True, "train": ["scene0001_00"], "val": [val]}
    plan = Plan({"preset": "paper", "data": {"scannet": scannet}, "checkpoints": [checkpoint]})
    assert (
        f"was trained on the rooms of these validation scans: {val}" in plan.unavailable.get("released", "")
    ) == refused


def test_predict_keeps_the_scans_own_grid_and_can_write_the_benchmarks_format():
    """With voxel masks, since `predict` finds its own superpoints."""
    config = SMALL | {"general": {"train_on_segments": False, "topk_per_image": -1}}
    superseg("import-checkpoint", save("a.ckpt", config=config), "-o", "model")
    scene = oracle.scene(0)
    write_mesh(Path("a.ply"), Mesh(scene.xyz, scene.rgb, NO_FACES))
    assert superseg("predict", "a.ply", "--model", "model", "--up", "z", "-o", "out", "--benchmark").exit_code == 0
    found = read_prediction(Path("out/benchmark/a.txt"), len(scene.xyz))
    oracle.assert_instances(found._replace(point_token=np.arange(len(scene.xyz))), 0, "voxels/scene0/predicted")
