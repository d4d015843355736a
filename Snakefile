"""The targets. `snakemake --list-target-rules` shows them with one for each table."""


configfile: "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/stages.smk"
include: "workflow/rules/views.smk"


rule all_ablations:
    """Every ablation table, the reference models and the report."""
    default_target: True
    input:
        lambda _: or_stop(plan.outputs, "all_ablations"),


rule all_tables:
    """Every table of both papers, and the zip for ScanNet's benchmark."""
    input:
        lambda _: or_stop(plan.outputs, "all_tables"),
