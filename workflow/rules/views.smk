"""A target for each table, each reference model and the preflight: copies them out of the store."""

for target, view in (plan.tables | plan.audits | plan.models | {"preflight": plan.preflight}).items():

    rule:
        name:
            target
        input:
            [ancient(path) for path in view.needs],
        output:
            view.outputs,
        params:
            sources=view.sources,
            folder=view.folder,
            stamps=view.stamp.parent,
            stamp=view.stamp,
        localrule: True
        message:
            "{rule}: {output[0]}"
        shell:
            "rm -f {params.stamps:q}/* && cp {params.sources:q} {params.folder:q} && touch {params.stamp:q}"


for target in plan.unavailable:

    rule:
        name:
            target
        input:
            lambda _, target=target: or_stop(plan.outputs, [target]),
