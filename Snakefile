"""`snakemake --list-target-rules` shows the targets."""

from superseg.workflow.config import HERE


configfile: "config.yaml"


include: HERE / "rules/targets.smk"


rule all:
    """The default target, which an included file cannot set."""
    input:
        rules.all_ablations.input,
