"""The targets that gather the others."""


include: "common.smk"
include: "stages.smk"
include: "views.smk"


rule all_ablations:
    """Every ablation table, the reference models and the report."""
    input:
        lambda _: or_stop(plan.outputs, "all_ablations"),


rule all_tables:
    """Every table of both papers, and the zip for ScanNet's benchmark."""
    input:
        lambda _: or_stop(plan.outputs, "all_tables"),
