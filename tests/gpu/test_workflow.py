"""Snakemake and `superseg predict` on a card."""

import subprocess
import sys
from contextlib import chdir

import pytest

from superseg.pipeline.jobs.hardware import visible_gpus
from superseg.pipeline.stages import STAGES
from superseg.workflow.planner.plan import Plan
from superseg.workflow.runtime.markers import Markers

from ..project import Project, most_at_once
from .conftest import SIMULATED

pytest.importorskip("snakemake")


def test_every_stage_that_uses_a_device_runs_on_the_card(tmp_path, raw_rooms):
    project = Project(tmp_path, tracking={"enabled": False}, loader_workers=3)
    with chdir(tmp_path):
        plan = Plan(project.config)
    references = [job for name in ("spformer", "queryformer") for job in plan.publications[name].jobs]
    trials = [plan.jobs.trials[job] for job in plan.graph.pending(references) if job in plan.jobs.trials]
    pictures = [name for name, job in plan.graph.jobs.items() if job.stage == "pictures"]
    markers = [str(Markers(plan).path(job)) for job in (*trials, *pictures)]
    cards = "0,1" if SIMULATED else visible_gpus()[0]
    output = project.run("spformer", "queryformer", "spformer_4", "queryformer_7", *markers, gpus=cards)
    assert "Computing on" in output

    on_device = {name for name, stage in STAGES.items() if stage.device}
    records = [record for stage in on_device for record in project.records(stage)]
    assert {record["stage"] for record in records} == on_device
    assert all(record["machine"]["gpu"] in cards.split(",") for record in records)
    assert all(record["mixed_precision"] for record in project.records("train"))
    assert all("peak_gpu_memory_gb" in record["metrics"] for record in project.records("trial"))
    assert project.superseg("audit", "results/demo").exit_code == 0

    scan = next(raw_rooms.glob("scans/*/*_vh_clean_2.ply"))
    command = ["predict", scan, "--model", "results/demo/models/queryformer", "-o", "out"]
    subprocess.run([sys.executable, "-m", "superseg.pipeline.cli", *command], cwd=tmp_path, check=True)
    assert (tmp_path / "out" / scan.name).exists()


@pytest.mark.skipif(not SIMULATED and len(visible_gpus()) < 4, reason="needs four cards")
def test_four_cards_take_four_trainings_at_once(tmp_path):
    project, cards = Project(tmp_path, tracking={"enabled": False}), list("0123") if SIMULATED else visible_gpus()[:4]
    project.own_table(*({"training.epochs": 40, "decoder.layers": layers} for layers in (1, 2, 3, 4, 5)))
    project.run("mine", gpus=",".join(cards))
    trainings = project.records("train")
    assert len(trainings) == 5 and most_at_once(trainings) == 4
    for card in cards:
        assert most_at_once([record for record in project.records() if record["machine"]["gpu"] == card]) == 1
