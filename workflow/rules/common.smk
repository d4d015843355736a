"""Checks the configuration and plans the jobs. The functions here tell each rule about its job."""

import gc
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod
from snakemake.utils import available_cpu_count

gc.set_threshold(50_000)  # Collecting more often than this takes a fifth of the time of torch's import.

from superseg.pipeline.jobs.hardware import visible_gpus
from superseg.workflow.config import hide_secrets
from superseg.workflow.planner.plan import Plan
from superseg.workflow.runtime.hooks import Hooks, or_stop
from superseg.workflow.runtime.interpreter import python_command
from superseg.workflow.runtime.markers import Markers
from superseg.workflow.runtime.publish import as_json
from superseg.workflow.runtime.repair import repair
from superseg.workflow.runtime.resources import Machine

if sys.platform == "win32":
    sys.exit("The workflow needs Linux. On Windows, run it in WSL.")

# As a module with a `prefix`, the rules' "results/" stands for another folder.
RESULTS = Path(workflow.modifier.path_modifier.replace_prefix("results/", "output"))

or_stop(repair, RESULTS / "store")
gpus = or_stop(visible_gpus)
plan = or_stop(Plan, config, RESULTS)
or_stop(plan.check_code_change)
hide_secrets(config)  # `--report` shows the configuration.
markers = Markers(plan)
markers.update(plan.graph.jobs)
hooks = Hooks(workflow, plan, markers, bool(gpus))
hooks.install()
machine = Machine(available_cpu_count(), len(gpus), plan.preset)
for resource, limit in machine.limits.items():
    if resource not in workflow.global_resources:
        workflow.register_resource(resource, limit)

PYTHON = python_command(plan.store, DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method)
RUN = "exec {params.python:q} -m superseg.pipeline.jobs.runner {params.store:q} {log:q} <<< {params.job:q}"
PUBLISH = "{params.python:q} -m superseg.workflow.runtime.publish <<< {params.files:q} 2>&1 | tee {log:q}"
JOB = {
    "python": PYTHON,
    "store": lambda _: str(plan.store),
    "job": lambda wildcards: plan.describe(markers.jobs[wildcards.job]),
    "label": lambda wildcards: plan.graph.jobs[markers.jobs[wildcards.job]].label,
}


def in_results(path):
    return str("results" / Path(path).relative_to(RESULTS))


def after(jobs):
    # An id fixes a job's result, so file times must not matter.
    return [ancient(in_results(markers.path(job))) for job in jobs]


def job_inputs(wildcards):
    return after(plan.needs(markers.jobs[wildcards.job]))


def job_priority(wildcards):
    return plan.priorities.get(markers.jobs[wildcards.job], 0)


def is_alone(wildcards):
    return "rooms" in plan.models and markers.jobs[wildcards.job] == plan.models["rooms"].train


def training_resources():
    def amount(name):
        return lambda wildcards: machine.resources("train", is_alone(wildcards))[name]

    return {name: amount(name) for name in machine.resources("train")}


def files_of(target):
    return lambda _: [in_results(path) for path in or_stop(plan.outputs, target)]


def finished_tables(_):
    hooks.shows_progress = True
    jobs = [job for table in plan.so_far for job in table.jobs]
    markers.update(jobs)
    return after(jobs)


def as_files(publications):
    return lambda _: as_json(publications)


def for_report(publication):
    """Its outputs. Snakemake's `--report` shows the tables, the scores and our own report."""
    outputs = []
    for path in map(in_results, publication.outputs):
        file = Path(path)
        if file.suffix in (".md", ".csv", ".tex", ".html") or file.name == "scores.json":
            category = {"tables": "Tables", "effects": "Differences", publication.target: "Models"}
            labels = {"target": publication.target, "file": file.name}
            path = report(path, category=category.get(file.parent.name, "Reports"), labels=labels)
        outputs.append(path)
    return outputs
