"""A rule for each module of pipeline/stages.

Only a marker is declared as output: Snakemake deletes outputs before a job and after a failure,
and weights and resume state must survive both.
"""

for stage in STAGES:

    rule:
        name:
            stage
        input:
            of_job(stage, lambda job: markers(plan.needs(job))),
        output:
            touch(f"{STORE}/{stage}/{{key}}/{DONE}"),
        log:
            f"{STORE}/{stage}/{{key}}/{LOG}",
        conda:
            "../environment.yaml"
        params:
            python=sys.executable,
            store=STORE,
            job=of_job(stage, plan.describe),
            label=of_job(stage, lambda job: plan.graph.jobs[job].label),
        localrule: STAGES[stage].local
        threads: machine.threads(stage)
        resources:
            **machine.resources(stage),
        priority: of_job(stage, lambda job: plan.priorities.get(job, 0))
        message:
            "{rule} {params.label}"
        shell:
            "exec {params.python:q} -m superseg.pipeline.jobs.runner {params.store:q} {log:q} <<< {params.job:q}"
