"""What a Snakemake user expects of any workflow."""

import re
import subprocess
import sys
import tomllib

import yaml
from packaging.requirements import Requirement

from superseg.pipeline.stages import STAGES
from superseg.pipeline.tracking.sync import MlflowClient
from superseg.workflow.config import HERE

from ..project import SNAKEFILE, Project, shares_the_run

AS_A_MODULE = """
from superseg.workflow.config import HERE

configfile: "config.yaml"

module superseg:
    snakefile: HERE / "rules/targets.smk"
    config: config["superseg"]
    prefix: "segmentation"

use rule * from superseg as segment_*

rule all:
    input: "segmentation/results/demo/models/spformer/scores.json"
    default_target: True

onstart:
    print("The user's own handler")
"""


def test_each_stage_has_a_rule_with_a_docstring():
    rules = "".join(path.read_text() for path in HERE.glob("rules/*.smk"))
    assert set(re.findall(r'^rule (\w+):\n    """', rules, re.MULTILINE)) >= STAGES.keys()


@shares_the_run
def test_the_graph_of_a_finished_table_is_whole_and_has_names(copy):
    graph = copy.run("spformer_8", "--dag")
    nodes = re.findall(r'label = "(\w+)(?:\\njob: (\w+))?', graph)
    assert {rule for rule, _ in nodes} == {
        *["generate", "prepare", "pretrain", "encode", "train", "predict", "score", "table", "spformer_8"]
    }
    assert ("train", "spformer_8_row_1") in nodes and graph.count("dashed") == len(nodes)


def test_as_a_module_with_a_prefix_it_runs_and_tracks(tmp_path):
    (tmp_path / "Snakefile").write_text(AS_A_MODULE)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"superseg": Project(tmp_path).config}))
    command = [sys.executable, "-m", "snakemake", "--cores", "2"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "The user's own handler" in run.stdout and not (tmp_path / "results").exists()
    client = MlflowClient(f"sqlite:///{tmp_path}/segmentation/results/mlflow.db")
    assert [model.name for model in client.search_registered_models()] == ["superseg-demo-spformer"]


def test_the_conda_environment_has_the_libraries_and_versions_of_the_install():
    root = SNAKEFILE.parent
    pinned = [
        Requirement(line) for line in yaml.safe_load((HERE / "environment.yaml").read_text())["dependencies"][-1]["pip"]
    ]
    needed = tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {own.name for own in pinned} == {Requirement(line).name for line in needed} - {"mlflow", "snakemake"}
    installed = "".join((root / "envs" / name).read_text() for name in ("constraints.txt", "default.txt"))
    assert all(f"{own.name}{own.specifier}" in installed.lower().replace("_", "-").split() for own in pinned)
