"""What users ask for. A target copies its files from the store to results/<preset>/."""


include: "common.smk"
include: "data.smk"
include: "training.smk"
include: "evaluation.smk"
include: "tables.smk"


rule all_ablations:
    """Every ablation table, the reference models and the report."""
    input: files_of("all_ablations")


rule all_tables:
    """Every table of both papers, and the zip for ScanNet's benchmark."""
    input: files_of("all_tables")


rule tables_so_far:
    """Every table, from what has finished. It may run beside another target."""
    input: finished_tables
    log: f"results/logs/{plan.config.preset}/tables_so_far.log"
    params: python=PYTHON, files=lambda _: as_json(plan.so_far)
    localrule: True
    conda: "../environment.yaml"
    shell: PUBLISH


# The tables and methods come from YAML files, so their targets cannot be written out.
for target, publication in plan.publications.items():

    rule:
        """Copies one table, model, report or submission out of the store."""
        name: target
        input: after(publication.jobs)
        output: for_report(publication)
        log: f"results/logs/{plan.config.preset}/{target}.log"
        params: python=PYTHON, files=as_files([publication])
        priority: max(plan.priorities.values())
        localrule: True
        conda: "../environment.yaml"
        message: "{rule}: {output[0]}"
        shell: PUBLISH


for target in plan.unavailable:

    rule:
        """Says what must be configured first."""
        name: target
        input: files_of(target)
