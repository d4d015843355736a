"""A target for each table, model, report and submission: copies its files out of the store."""

PUBLISH = "{params.python:q} -m superseg.workflow.runtime.publish <<< {params.views:q} 2>&1 | tee {log:q}"

for target, view in plan.views.items():

    rule:
        name:
            target
        input:
            markers(view.needs),
        output:
            view.outputs,
        log:
            f"{STORE}/logs/{plan.config.preset}-{target}.txt",
        conda:
            "../environment.yaml"
        params:
            python=sys.executable,
            views=publishing(lambda view=view: [view]),
        localrule: True
        priority: max(plan.priorities.values())
        message:
            "{rule}: {output[0]}"
        shell:
            PUBLISH


for target in plan.unavailable:

    rule:
        name:
            target
        input:
            lambda _, target=target: or_stop(plan.outputs, target),


rule tables_so_far:
    """Every table, from what has finished. It may run beside another target."""
    input:
        lambda _: markers(path for view in plan.views_so_far for path in view.needs),
    log:
        f"{STORE}/logs/{plan.config.preset}-tables_so_far.txt",
    conda:
        "../environment.yaml"
    params:
        python=sys.executable,
        views=publishing(lambda: plan.views_so_far),
    localrule: True
    shell:
        PUBLISH
