"""A study that a released version made, with that version's code from git history."""

import io
import subprocess
import tarfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from superseg.pipeline.io.mesh import Mesh, write_mesh

from ..project import MINIMAL, Project

RELEASE = "96eba19"


def test_a_released_versions_study_audits_predicts_and_keeps_its_training(scenes, tmp_path, monkeypatch):
    command = ["git", "archive", "--prefix=superseg/", RELEASE, "model", "pipeline", "workflow"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip(f"This copy's git history lacks {RELEASE}.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path / "released", filter="data")

    (scans := tmp_path / "study/scans").mkdir(parents=True)
    for name, scene in zip("abc", scenes):
        cloud = Mesh(scene.xyz, scene.rgb, np.empty((0, 3), np.int32))
        write_mesh(scans / f"{name}.ply", cloud, label=scene.label, instance=scene.instance)
    own = {"folder": "scans", "classes": {5: "chair", 7: "table"}, "train": ["a", "b"], "val": ["c"]}
    overrides = MINIMAL | {"training": {"epochs": 2, "start": "scratch", "frozen_views": 0}}
    project = Project(scans.parent, preset="screen", data={"own": own}, overrides=overrides)
    rows = [{"id": "all"}, {"id": "few", "set": {"inference.top_k": 5}, "reconstructed": True}]
    claims = [{"row": "all", "over": "few", "size": 1.5, "text": "More masks score higher"}]
    project.own_table(family="queryformer", rows=rows, claims=claims)
    with monkeypatch.context() as released:
        released.setenv("PYTHONPATH", str(tmp_path / "released"))
        project.run("mine", "spformer")
    trainings, scores = project.records("train"), {r["label"]: r["metrics"] for r in project.records("score")}

    audit = project.superseg("audit", "results/screen", "--predict")
    assert audit.exit_code == 0, audit.output
    predict = project.superseg("predict", "scans/c.ply", "--model", "results/screen/models/spformer", "-o", "out")
    assert predict.exit_code == 0 and (project.folder / "out/c.csv").exists()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project.folder}/results/mlflow.db")
    model = import_module("mlflow.pyfunc").load_model("models:/superseg-screen-spformer/latest")
    assert len(model.predict(scenes[2].xyz)) == len(scenes[2].xyz)

    assert "A code change would repeat 2 trainings" in project.run("mine", succeeds=False)
    assert "the published recipe changed" in project.superseg("plan", "mine", "--no-trial").output
    assert "were kept from earlier code" in project.run("mine", "spformer", "--config", "code_change=keep")
    assert "Nothing to be done" in project.run("mine", "spformer")
    assert project.records("train") == trainings
    assert "whose recipe differed" in (project.folder / "results/screen/tables/mine.md").read_text()
    for record in project.records("score"):
        assert record["metrics"]["AP25"] == pytest.approx(scores[record["label"]]["AP25"], abs=1)
    assert "was kept from earlier code" in project.superseg("audit", "results/screen").output
