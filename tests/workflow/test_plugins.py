"""Ideas without a fork: parts combined in YAML, and a user's own in a plug-in."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from superseg.pipeline import plugins
from superseg.pipeline.api import Model
from superseg.pipeline.errors import InputError
from superseg.pipeline.io.weights import read_details, read_tensors
from superseg.pipeline.stages import STAGES
from superseg.workflow.planner.plan import Plan

from ..project import MINIMAL, Project

EXAMPLES = Path(__file__).parents[2] / "examples"
ROWS = ["SPFormer", "Shallow backbone", "Plain decoder", "Size loss", "All three"]


@pytest.fixture(autouse=True)
def forgetting_plugins():
    dictionaries = [plugins.FILES, *(role.kinds for role in plugins.ROLES.values())]
    before = [dict(dictionary) for dictionary in dictionaries]
    yield
    for dictionary, contents in zip(dictionaries, before):
        dictionary.clear()
        dictionary.update(contents)


@pytest.fixture
def study(tmp_path, monkeypatch):
    """The examples, outside the checkout, with stand-ins for the scans."""
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "my study"))
    Path("scans").mkdir()
    for name in ("train_0", "val_0"):
        Path(f"scans/{name}.npz").write_text(name)
    return yaml.safe_load(Path("config.yaml").read_text())


def test_the_example_builds_its_table_and_predicts(study):
    subprocess.run([sys.executable, "write_scans.py", "scans", "4", "2"], check=True)
    project = Project(Path.cwd(), **study, overrides=MINIMAL, tracking={"enabled": False})
    project.run("my_table", "my_idea")
    table = pd.read_csv("results/demo/tables/my_table.csv").query("metric == 'AP25'")
    assert table["row"].tolist() == ROWS
    assert table["value"].notna().all() and set(table["dataset"]) == {"Arrays"}
    trainings = project.records("train")
    assert len({record["metrics"]["final_loss"] for record in trainings}) == 5
    assert sum("final_size" in record["metrics"] for record in trainings) == 2
    assert str(Path.cwd()) not in str(project.records())

    np.save("scan.npy", np.load("scans/val_0.npz")["coord"])
    predict = ["predict", "scan.npy", "--model", "results/demo/models/my_idea", "-o", "out"]
    refused = project.superseg(*predict)  # The plug-in lies right here, and is still not run unasked.
    assert refused.exit_code == 1 and "'shallow' is not one of" in refused.output and "--plugin" in refused.output
    assert "need a plug-in" in project.superseg("audit", "results/demo", "--predict").output
    assert not plugins.FILES
    assert project.superseg(*predict, "--plugin", "my_idea.py").exit_code == 0 and Path("out/scan.ply").exists()
    audit = project.superseg("audit", "results/demo", "--predict", "--plugin", "my_idea.py")
    assert audit.exit_code == 0 and "5 predict jobs that gave the same again" in audit.output
    assert len(Model("results/demo/models/my_idea", plugins=["my_idea.py"]).segment("scan.npy").instance) > 1000


def rows_retrained(before, after):
    rows = zip(before.sheets["my_table"].lines, after.sheets["my_table"].lines)
    return [old.name for old, new in rows if old.entries[0].trainings != new.entries[0].trainings]


@pytest.mark.parametrize(
    ("old", "new", "retrained"),
    [
        ("dropout=0", "dropout=0.1", ["Plain decoder", "All three"]),
        ("size=5", "size=3", ["Shallow backbone", "All three"]),
        (").abs()", ").square()", ["Size loss", "All three"]),
        ("np.load(path)", "np.load(path, 'r')", ROWS),
        ("A U-Net of two levels", "A small U-Net", []),
        ('DECODERS = {', 'import os\nclass New(PlainSettings):\n    s: str = os.sep\nDECODERS = {"new": New, ', []),
        ("BACKBONES =", "torch.set_grad_enabled(True)\nBACKBONES =", ROWS),
    ],
)  # fmt: skip
def test_an_edit_retrains_only_the_rows_that_use_that_part(old, new, retrained, study):
    before, plugin = Plan(study), Path("my_idea.py")
    assert plugin.read_text().count(old) == 1
    plugin.write_text(plugin.read_text().replace(old, new))
    assert rows_retrained(before, Plan(study)) == retrained


def test_a_plugin_counts_in_no_other_job_and_can_be_moved(study, tmp_path):
    without = Plan({})
    with_plugin = Plan(study)
    assert all(with_plugin.publications[name].files == without.publications[name].files for name in without.sheets)
    assert {
        name for name, job in without.graph.jobs.items() if STAGES[job.stage].trains
    } < with_plugin.graph.jobs.keys()
    moved = Path("my_idea.py").rename(tmp_path / "renamed.py")
    assert Plan(study | {"plugins": [moved]}).graph.jobs.keys() == with_plugin.graph.jobs.keys()


def test_a_module_beside_a_plugin_counts_too(study):
    plugin = Path("my_idea.py")
    plugin.write_text("from my_rates import RATE\n" + plugin.read_text().replace("dropout=0", "dropout=RATE"))
    Path("my_rates.py").write_text("RATE = 0")

    def trainings():
        script = "import yaml; from superseg.workflow.planner.plan import Plan\n"
        script += "sheet = Plan(yaml.safe_load(open('config.yaml'))).sheets['my_table']\n"
        script += "for line in sheet.lines: print(line.entries[0].trainings)"
        return subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.splitlines()

    before = trainings()
    Path("my_rates.py").write_text("RATE = 0.25")
    assert [old != new for old, new in zip(before, trainings())] == [False, False, True, False, True]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "it has none of BACKBONES"),
        ("def f(:", "cannot be imported.*line 1.*SyntaxError"),
        ("\nimport no_such_library", "line 2.*No module named"),
        ("DECODERS = {'mine': int}", "must be a subclass of superseg.model.decoders.DecoderSettings"),
        ("from my_idea import PlainSettings as P\nDECODERS = {'spformer': P}", "superseg already has a decoder named"),
        ("from my_idea import PlainSettings as P\nDECODERS = {'plain': P}", "my_idea.py already has a decoder named"),
    ],
)
def test_a_mistake_in_a_plugin_names_the_file(source, message, study):
    Path("bad.py").write_text(source)
    with pytest.raises(InputError, match=f"(?s)bad.py: .*{message}"):
        Plan(study | {"plugins": ["my_idea.py", "bad.py"]})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"plugins": ["absent.py"]}, "absent.py: No such file"),
        ({"data": {"arrays": {"fodler": "scans"}}}, "data.arrays.fodler: no such setting"),
        (
            {"methods": {"m": {"set": {"decoder.kind": "plian"}}}},
            "'plian' is not one of spformer, queryformer, anchored, plain",
        ),
        ({"methods": {"m": {"set": {"backbone": {"kind": "shallow", "chanels": 4}}}}}, "mean backbone.channels"),
        ({"methods": {"m": {"family": "queryformer", "set": {"backbone.kind": "shallow"}}}}, "reads 4 coarser levels"),
        ({"methods": {"train": {}}}, "train is taken"),
        ({"methods": {}}, "row 5: the method my_idea is not one of"),
    ],
)
def test_a_mistake_in_its_settings_names_the_key(change, message, study):
    with pytest.raises(InputError, match=re.escape(message)):
        Plan(study | change)


def test_built_in_parts_combine_in_yaml_alone(tmp_path):
    project = Project(tmp_path, tracking={"enabled": False})
    project.config["methods"] = {
        "swapped": {"set": {"backbone.kind": "res16unet", "training": {"optimizer": "sgd", "warmup": 0.5}}},
        "normals": {"set": {"input.features": ["colour", "position", "normal"]}},
        "narrow": {"family": "queryformer", "set": {"backbone": {"kind": "unet", "widths": [8] * 6}}},
    }
    project.own_table(rows=[{"method": name} for name in ("swapped", "normals", "narrow")])
    project.run("mine", "swapped", "normals", "narrow")
    models = {name: tmp_path / f"results/demo/models/{name}/model.safetensors" for name in project.config["methods"]}
    kinds = [
        [read_details(path, "model")[part]["kind"] for part in ("backbone", "decoder")] for path in models.values()
    ]
    assert kinds == [["res16unet", "spformer"], ["unet", "spformer"], ["unet", "queryformer"]]
    assert read_tensors(models["normals"], "model")[0]["backbone.stem.weight"].shape[1] == 9
    assert len(project.records("score")) == 3 == len(pd.read_csv(tmp_path / "results/demo/tables/mine.csv")) / 3
