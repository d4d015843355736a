"""A working folder in which the real workflow runs on a minimal budget."""

import json
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from superseg.workflow.cli import main

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"
MINIMAL = {
    "input.voxel_size": 0.3,
    "backbone": {"widths": [8, 8], "blocks": 1, "stem_width": 8, "down_widths": [8] * 4, "up_widths": [8] * 4},
    "decoder": {"width": 8, "heads": 1, "hidden": 8},
    "pretraining.epochs": 2,
    "training": {"epochs": 2, "frozen_views": 1, "validate_every": 0},
}


class Project:
    def __init__(self, folder, **config):
        self.folder = folder
        self.config = {
            "data": {"rooms": {"train": 4, "val": 2, "test": 1, "spacing": 0.07}, "offices": {"train": 5, "val": 2}},
            "overrides": MINIMAL,
        } | config

    def start(self, *arguments, gpus=""):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))
        command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", SNAKEFILE, "--cores", "8"]
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": gpus}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=environment, start_new_session=True, **pipes)

    def run(self, *arguments, succeeds=True, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def superseg(self, *arguments):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))
        with chdir(self.folder):
            return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)

    def records(self, stage="*"):
        return [json.loads(path.read_text()) for path in self.folder.glob(f"results/store/{stage}/*/record.json")]

    def own_table(self, *changes, name="mine", **fields):
        table = {
            "paper": "Mine",
            "number": 1,
            "title": "Ideas",
            "columns": {},
            "rows": [{"set": own} for own in changes],
        }
        (self.folder / f"{name}.yaml").write_text(yaml.safe_dump(table | fields))
        self.config["tables"] = sorted({*self.config.get("tables", []), f"{name}.yaml"})


def most_at_once(records):
    return max(
        sum(other["started"] <= record["started"] < other["finished"] for other in records) for record in records
    )


shares_the_run = pytest.mark.xdist_group("all_tables")  # for tests that use the `finished` fixture
