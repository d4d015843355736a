"""A rule for each module of pipeline/stages.

Only a marker is declared as output: Snakemake deletes outputs before a job and after a failure,
and weights and resume state must survive both.
"""

from superseg.workflow.scheduling import STAGES

for priority, stage in enumerate(STAGES):

    rule:
        name:
            stage
        input:
            job_needs(stage),
        output:
            touch(f"{STORE}/{stage}/{{key}}/{DONE}"),
        log:
            f"{STORE}/{stage}/{{key}}/{LOG}",
        params:
            python=sys.executable,
            store=STORE,
            job=job_description(stage),
            label=job_label(stage),
        threads: machine.threads(stage)
        resources:
            **machine.resources(stage),
        priority: priority
        message:
            "{rule} {params.label}"
        shell:
            "exec {params.python:q} -m superseg.pipeline.runner {params.store:q} {log:q} <<< {params.job:q}"
