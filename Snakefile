"""The targets. `snakemake --list-target-rules` shows them with one for each table."""


configfile: "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/stages.smk"
include: "workflow/rules/views.smk"


rule all_ablations:
    """Every ablation table, and the reference models."""
    default_target: True
    input:
        lambda _: or_stop(plan.outputs, plan.ablations),
