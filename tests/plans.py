"""Helpers for the tests of the planner."""

from collections import Counter
from pathlib import Path

from superseg.workflow.planner.plan import Plan

STORE = Path("results/store")
NAMES = [f"scene{number:04}_00" for number in range(6)]


def stages(plan, but=None):
    """How many jobs of each stage the ablation tables need, leaving out those that plan `but` has too."""
    tables = [plan.publications[name].jobs[0] for name, sheet in plan.sheets.items() if not sheet.benchmark]
    return Counter(job.partition("/")[0] for job in plan.graph.pending(tables) if not but or job not in but.graph.jobs)


def on_scannet(folder, preset="paper", train=NAMES[:4], val=NAMES[4:], **data):
    return Plan({"preset": preset, "data": {"scannet": {"folder": folder, "train": train, "val": val}, **data}})


def sheet(plan, name):
    return next(job for job in plan.graph.jobs.values() if job.label == name).settings["sheet"]
