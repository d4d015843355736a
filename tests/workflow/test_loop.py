"""The researcher's loop: fine-tuning, evaluating, comparing, sweeps, folds and housekeeping."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml

from superseg.pipeline.errors import InputError
from superseg.pipeline.inference.model_folder import ModelFolder
from superseg.pipeline.io.mesh import NO_FACES, Mesh, write_mesh
from superseg.pipeline.io.weights import read_tensors
from superseg.workflow.housekeeping.listing import size_of
from superseg.workflow.planner.plan import Plan

from ..project import MINIMAL, Project

pytestmark = pytest.mark.xdist_group("loop")
OFF = {"enabled": False}
ROOMS = {"rooms": {"train": 8, "val": 16, "test": 1, "spacing": 0.07}}
LEARNING = MINIMAL | {
    "input.voxel_size": 0.2,
    "backbone.widths": [16, 16],
    "decoder": {"width": 32, "heads": 2, "hidden": 32, "layers": 2},
    "pretraining.epochs": 20,
    "training": {"epochs": 100, "frozen_views": 4, "learning_rate": 0.01},
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("loop"), data=ROOMS, overrides=LEARNING, tracking=OFF)
    project.own_table({"training.validate_every": 50}, {"inference.min_points": 400})
    project.output = project.run("mine", "spformer")
    return project


@pytest.fixture
def study(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained.folder, tmp_path / "study"))
    return Project(Path.cwd(), **trained.config)


def shard(project, stage, split="val"):
    (record,) = (own for own in project.records(stage) if own["settings"]["names"][0].startswith(split))
    return project.folder / "results/store" / record["id"]


def model_folders(project):
    return re.findall(r"mine row .* (results/\S+)", project.superseg("ls", "mine").output)


def test_validation_appears_in_the_terminal_and_ends_at_the_tables_score(trained):
    assert len(re.findall(r"epoch (50|100), on the validation scenes: mAP", trained.output)) == 2
    (training,) = trained.records("train")
    curve = pd.read_json(trained.folder / "results/store" / training["id"] / "curve.jsonl", lines=True)
    table = pd.read_csv(trained.folder / "results/demo/tables/mine.csv").query("metric == 'AP25'")
    assert curve["val_AP25"].dropna().iloc[-1] == pytest.approx(table["value"].iloc[0], abs=1e-3)


def test_evaluate_and_compare_give_the_tables_figures(study):
    reference = json.loads(Path("results/demo/models/spformer/scores.json").read_text())
    for stage in ("generate", "prepare"):
        study.superseg("evaluate", shard(study, stage), "--model", "results/demo/models/spformer", "--json", "e.json")
        found = json.loads(Path("e.json").read_text())
        assert reference.items() <= found.items() and found["AP25"] > 5 and not found["trained_on"]
    assert len(found["by_scene"]) == found["scenes"] == 16
    assert sum(found["outcomes"].values()) == sum(own["points"] >= 100 for own in found["objects"])
    fit = study.superseg("evaluate", shard(study, "prepare", "train"), "--model", "results/demo/models/spformer")
    assert "trained on 8 of these scans" in fit.output

    for name, folder in zip("ab", model_folders(study), strict=True):
        assert (
            study.superseg("evaluate", shard(study, "prepare"), "--model", folder, "--benchmark", name).exit_code == 0
        )
    study.superseg("compare", "b/predictions", "a/predictions", "--gt", "a/truth", "--json", "c.json")
    compared, effects = json.loads(Path("c.json").read_text()), pd.read_csv("results/demo/effects/mine.csv")
    for effect in effects.itertuples():
        ours = [
            np.nan if value is None else value
            for value in map(compared[effect.metric].get, ("difference", "low", "high"))
        ]
        assert ours == pytest.approx([effect.difference, effect.low, effect.high], abs=1e-3, nan_ok=True)
    assert effects["low"].notna().any()

    shutil.copytree("results/demo/models/spformer", "theirs")
    rows = [{}, {"predictions": "b/predictions"}, {"model": "theirs"}]
    study.own_table(name="audited", rows=rows, paper="", number=None, metrics=["AP25", "AP_chair"])
    study.run("audited")
    values = pd.read_csv("results/demo/tables/audited.csv").query("metric == 'AP25'")["value"]
    assert values.tolist() == pytest.approx([compared["AP25"][side] for side in "bab"], abs=1e-3)
    assert len(study.records("train")) == 1 and study.superseg("audit", "results/demo").exit_code == 0


def write_scans(folder, scenes, names):
    """With chairs as 70 and beds as 2."""
    Path(folder).mkdir(exist_ok=True)
    for name, scene in zip(names, scenes):
        label = np.select([scene.label == 5, scene.label == 4], [70, 2], 0).astype(np.int32)
        write_mesh(
            Path(folder, f"{name}.ply"), Mesh(scene.xyz, scene.rgb, NO_FACES), label=label, instance=scene.instance * 7
        )
    return {"folder": folder, "classes": {2: "cot", 70: "Chair"}}


def test_a_model_is_fine_tuned_to_other_classes_and_its_lineage_is_followed(study, scenes):
    own = write_scans("scans", scenes, "abcd") | {"train": ["a", "b"], "val": ["c"]}
    tuning = {
        "training": {"start": "results/demo/models/spformer", "epochs": 1, "learning_rate": 1e-9, "frozen_views": 0}
    }
    project = Project(study.folder, preset="screen", data={"own": own}, overrides=tuning, tracking=OFF)
    project.run("spformer")
    before, after = (
        read_tensors(Path(f"results/{preset}/models/spformer/model.safetensors"), "model")
        for preset in ("demo", "screen")
    )
    old, new = (state["decoder.class_head.2.weight"] for state, _ in (before, after))
    torch.testing.assert_close(new[1:], old[[2, -1]])  # Chairs, and "no object"
    assert (new[0] - old[1]).abs().max() > 0.01
    torch.testing.assert_close(after[0]["backbone.stem.weight"], before[0]["backbone.stem.weight"])
    assert len(after[1]["trained_scans"]) == 8 + 2 and "results/" not in json.dumps(after[1])

    evaluated = project.superseg(
        "evaluate", "scans", "--model", "results/screen/models/spformer", "--scene", "c.ply", "--json", "e.json"
    )
    found = json.loads(Path("e.json").read_text())
    assert json.loads(Path("results/screen/models/spformer/scores.json").read_text()).items() <= found.items(), (
        evaluated.output
    )
    assert {own["instance"] for own in found["objects"]} <= set(scenes[2].instance * 7)

    shutil.copytree("results/screen/models/spformer", "tuned")
    Path("scans/a.ply").rename("scans/renamed.ply")
    own |= {"train": ["d"], "val": ["renamed"]}
    tuning["training"]["start"] = "tuned"
    assert "was trained on these validation scans: renamed" in project.run("spformer", succeeds=False)


def test_a_start_decides_the_networks_and_stops_only_what_cannot_follow_it(study):
    methods = {"tuned": {"set": {"training.start": "mask3d-scannet"}}}
    plan = Plan({"methods": methods})
    settings = plan.graph.jobs[plan.models["tuned"].train].settings
    assert (settings["decoder"]["queries"], settings["loss"]["bce"], settings["input"]["voxel_size"]) == (100, 5, 0.02)
    plan = Plan({"overrides": {"training.start": "mask3d-scannet"}})
    assert plan.graph.jobs[plan.models["queryformer"].train].settings["decoder"]["qim"]
    shutil.copytree("results/demo/models/spformer", "mine")
    plan = Plan({"overrides": {"training.start": "mine"}})
    assert plan.outputs("spformer_8") and "given that it starts from mine" in plan.unavailable["queryformer_5"]
    Path("mine").rename("moved")
    assert Plan({"overrides": {"training.start": "moved"}}).models["spformer"] == plan.models["spformer"]
    with pytest.raises(InputError, match="spformer cannot start from its own folder"):
        Plan({"overrides": {"training.start": "results/demo/models/spformer"}})
    with pytest.raises(InputError, match="scrach: there is no such folder"):
        Plan({"overrides": {"training.start": "scrach"}})


def test_a_grid_with_two_seeds_is_one_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sweep.yaml").write_text(yaml.safe_dump({"grid": {"decoder.layers": [1, 2], "loss": {"dice": [0.5, 1, 2]}}}))
    plan = Plan({"tables": ["sweep.yaml"], "seeds": [1, 2]})
    sheet = plan.sheets["sweep"]
    assert [line.cells for line in sheet.lines] == [[a, b] for a in "12" for b in ("0.5", "1", "2")]
    assert sheet.headings == ["decoder.layers", "loss.dice"] and sheet.title == "sweep"
    assert len({job for line in sheet.lines for job in line.entries[0].trainings}) == 12
    Path("sweep.yaml").write_text("metrics: [AP_stool]\nrows: [{}]")
    with pytest.raises(InputError, match="AP_stool is not one of AP_cabinet"):
        Plan({"tables": ["sweep.yaml"]})


def test_folds_keep_rooms_apart_and_are_pooled(scenes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["scene0000_00", "scene0000_01", "a", "b", "c", "d"]
    own = write_scans("scans", scenes, names) | {"folds": 3, "rooms": [["a", "d"]]}
    overrides = MINIMAL | {"training": {"epochs": 1, "start": "scratch", "frozen_views": 0}}
    project = Project(tmp_path, preset="screen", data={"own": own}, overrides=overrides, tracking=OFF)
    project.own_table({}, metrics=["mAP", "AP_Chair"])
    assert "trained on the other folds" in project.run("mine")
    assert sorted(record["settings"]["names"] for record in project.records("prepare")) == [
        ["a", "d"],
        ["b", "c"],
        names[:2],
    ]
    table = pd.read_csv("results/screen/tables/mine.csv")
    assert table[["split", "metric", "scenes"]].to_numpy().tolist() == [
        ["3fold_pooled", m, 6] for m in ("mAP", "AP_Chair")
    ]
    assert len(project.records("train")) == 3 == project.superseg("ls", "mine").output.count("finished")


def test_gc_asks_first_and_what_it_frees_comes_back_when_needed(study):
    store, before = Path("results/store"), study.records()
    whole = size_of(store)
    assert "Nothing was removed" in study.superseg("gc").output and size_of(store) == whole
    assert "generate jobs" in study.superseg("gc", "--yes").output and size_of(store) < whole / 2
    assert study.superseg("audit", "results/demo", "--predict").exit_code == 0
    assert "Nothing to be done" in study.run("mine", "spformer") and study.records() == before

    study.own_table({}, {"training.epochs": 1}, name="more")
    study.run("more")
    assert len(study.records("train")) == 2 and all(record in study.records() for record in before)
    assert study.superseg("audit", "results/demo").exit_code == 0

    assert "No training is named" in study.superseg("gc", "mine row 7").output
    study.superseg("gc", "more row 2", "--yes")
    assert len(study.records("train")) == 1 and not Path("results/demo/tables/more.md").exists()
    assert study.superseg("audit", "results/demo").exit_code == 0
    assert re.search(r"more row 2 +1999 +pending", study.superseg("ls").output)


def test_a_trainings_folder_is_a_model(study):
    folders = model_folders(study)
    assert [ModelFolder.open(folder).inference.min_points for folder in folders] == [101, 400]
    assert all(ModelFolder.open(folder).classes[5] == "chair" for folder in folders)
