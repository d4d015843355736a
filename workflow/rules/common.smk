"""Checks the configuration, plans the jobs, and hooks tracking to the run."""

import os
import sys
from pathlib import Path

from snakemake.utils import available_cpu_count

from superseg.pipeline.errors import InputError
from superseg.pipeline.hardware import visible_gpus
from superseg.pipeline.store import DONE, LOG
from superseg.workflow.follower import Follower
from superseg.workflow.plan import RESULTS, STORE, Plan
from superseg.workflow.scheduling import Machine


def or_stop(action, *arguments):
    """Shows a user's mistake as its message alone; Snakemake would wrap even an exit in a traceback."""
    try:
        return action(*arguments)
    except InputError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)


plan = or_stop(Plan, config)

machine = Machine(available_cpu_count(), len(visible_gpus()), plan.preset)
for resource, limit in {"cpus": machine.cpus, "gpu": machine.gpus}.items():
    if resource not in workflow.global_resources:
        workflow.register_resource(resource, limit)

follower = Follower(RESULTS, plan.config.tracking)


def job_needs(stage):
    # An id fixes a job's result, so file times must not matter.
    return lambda wildcards: [ancient(path) for path in plan.needs(f"{stage}/{wildcards.key}")]


def job_description(stage):
    return lambda wildcards: plan.describe(f"{stage}/{wildcards.key}")


def job_label(stage):
    return lambda wildcards: plan.graph.jobs[f"{stage}/{wildcards.key}"].label


onstart:
    follower.start()


onsuccess:
    follower.stop()
    for view in (plan.tables | plan.audits).values():
        if all(Path(path).exists() for path in view.outputs):
            print(Path(view.copies[0]).read_text("utf-8"))


onerror:
    follower.stop()
