"""Checks the configuration, plans the jobs, and hooks tracking to the run."""

import os
import sys

from snakemake.utils import available_cpu_count

from superseg.pipeline.errors import InputError
from superseg.pipeline.jobs.hardware import visible_gpus
from superseg.pipeline.jobs.store import DONE, LOG
from superseg.pipeline.stages import STAGES
from superseg.workflow.config import hide_secrets
from superseg.workflow.runtime.outdated import withdraw_outdated
from superseg.workflow.planner.plan import RESULTS, STORE, Plan
from superseg.workflow.runtime.publish import as_json
from superseg.workflow.runtime.repair import repair
from superseg.workflow.runtime.resources import Machine
from superseg.workflow.runtime.session import Session, check_device


def or_stop(action, *arguments):
    """Shows a user's mistake as its message alone; Snakemake would wrap even an exit in a traceback."""
    try:
        return action(*arguments)
    except InputError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)


if sys.platform == "win32":
    sys.exit("The workflow needs Linux. On Windows, run it in WSL.")

or_stop(repair, STORE)
gpus = or_stop(visible_gpus)
plan = or_stop(Plan, config)
or_stop(plan.check_code_change)
hide_secrets(config)  # `--report` shows the configuration.

machine = Machine(available_cpu_count(), len(gpus), plan.preset)
for resource, limit in machine.limits.items():
    if resource not in workflow.global_resources:
        workflow.register_resource(resource, limit)

session = Session(RESULTS, plan.config)


def markers(paths):
    # An id fixes a job's result, so file times must not matter.
    return [ancient(path) for path in paths]


def of_job(stage, lookup):
    return lambda wildcards: lookup(f"{stage}/{wildcards.key}")


def publishing(views):
    return lambda _: as_json(views())


def targets():
    return [name for name in workflow.dag_settings.targets if name != "all"] or ["all_ablations"]


def start():
    rules = {job.rule.name for job in workflow.dag.needrun_jobs()}
    if targets() != ["tables_so_far"]:
        session.start()
    if not all(target.startswith(f"{STORE}/trial/") for target in targets()):  # `superseg plan` decides nothing.
        plan.code_changes.remember()
    notices.extend(withdraw_outdated(plan, rules))
    if gpus and workflow.local_exec and any(STAGES[name].device for name in rules & STAGES.keys()):
        check_device()


notices = []


onstart:
    or_stop(start)


onsuccess:
    session.stop()
    print(plan.summary(targets()), *notices, sep="\n")


onerror:
    session.stop()
    print(*notices, sep="\n")
