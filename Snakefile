"""`snakemake --list-target-rules` shows the targets."""

from superseg.workflow.config import HERE


configfile: "config.yaml"


include: HERE / "rules/targets.smk"
