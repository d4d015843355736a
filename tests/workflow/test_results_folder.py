"""What `results/<preset>/` shows is current, and a damaged store is repaired."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from superseg import model, pipeline
from superseg.workflow.inputs.hashes import content_hashes

from ..project import MINIMAL, shares_the_run


def shown(project):
    folder = project.folder / "results/demo"
    return {path.relative_to(folder).as_posix() for path in folder.glob("[!.]*/**/*.*")} | {
        path.name for path in folder.glob("*.html")
    }


@shares_the_run
def test_what_the_configuration_no_longer_gives_is_moved_aside(copy):
    copy.own_table({})
    copy.run("mine")
    del copy.config["tables"]
    copy.config["overrides"] = MINIMAL | {"spformer.inference.min_points": 1000}
    output = copy.run("queryformer")  # Its own files are as they were.
    moved = {
        "tables/mine.md",
        "tables/spformer_8.csv",
        "effects/spformer_8.csv",
        "report.html",
        "models/spformer/scores.json",
    }
    assert shown(copy) >= {"tables/queryformer_5.md", *(f"outdated/{name}" for name in moved)}
    assert shown(copy).isdisjoint(moved) and "no longer follow from the configuration" in output


@shares_the_run
def test_other_seeds_leave_other_tables_alone_and_fewer_seeds_are_announced(copy):
    copy.own_table({})
    before = {name for name in shown(copy) if not name.endswith(".html")}  # The reports lack the new table.
    copy.run("mine", "--config", "seeds=[1999,1]")
    assert before < shown(copy)
    assert "mine had 2 seeds, and now has 1" in copy.run("mine") and before < shown(copy)
    assert set(pd.read_csv(copy.folder / "results/demo/outdated/tables/mine.csv")["seeds"]) == {2}


@shares_the_run
def test_a_damaged_file_is_not_published_and_its_job_is_done_again_as_the_message_says(copy):
    (stamp,) = copy.folder.glob("results/demo/.sources/spformer/[!.]*")
    stored = copy.folder / "results/store" / json.loads(stamp.read_text())["models/spformer/model.safetensors"]
    whole = stored.read_bytes()
    stored.write_bytes(whole[:100])
    shutil.rmtree(copy.folder / "results/demo")
    record = stored.with_name("record.json")
    assert f"delete {record.relative_to(copy.folder)} and run" in copy.run("spformer", succeeds=False)
    assert not shown(copy)
    record.unlink()
    copy.run("spformer")
    assert (copy.folder / "results/demo/models/spformer/model.safetensors").read_bytes() == whole
    assert copy.superseg("audit", "results/demo").exit_code == 0


@pytest.mark.parametrize("text", ["", "[]", '{"cut'])
def test_a_damaged_memo_of_hashes_is_built_again(text, tmp_path):
    (memo := tmp_path / "memo.json").write_text(text)
    (scan := tmp_path / "scan").touch()
    assert content_hashes([scan], memo)[scan].startswith("e3b0c442") and len(json.loads(memo.read_text())) == 1


def test_kernels_compile_in_a_read_only_install_and_home():
    script = """
import os, numba, pydantic
if os.getuid() == 0:  # Root may write anywhere. Python's own modules may lie where no one else can read them.
    import numpy as np, tempfile, shutil, atexit
    numba.njit(lambda: np.empty(1))()
    import numba.core.caching
    os.setuid(65534)
from superseg.pipeline.geometry.voxels import bounds
assert "superseg-" in bounds._cache.cache_path, bounds._cache.cache_path
"""
    with tempfile.TemporaryDirectory() as scratch:
        for package in (model, pipeline):
            source = Path(package.__path__[0])
            shutil.copytree(
                source, Path(scratch, "superseg", source.name), ignore=shutil.ignore_patterns("__pycache__")
            )
        Path(scratch, "superseg/__init__.py").touch()
        subprocess.run(["chmod", "-R", "a+rX,a-w", scratch], check=True)
        environment = {"HOME": scratch, "PATH": os.environ["PATH"]}
        subprocess.run([sys.executable, "-c", script], cwd=scratch, env=environment, check=True)
