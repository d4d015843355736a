# Snakemake finds this through the `profiles` link beside the Snakefile.
rerun-triggers: mtime  # Settings, data and code are already in each output's path.
rerun-incomplete: true
nolock: true  # The workflow has a lock of its own, which a killed run does not leave behind.
keep-going: true
scheduler: greedy
quiet: [host, reason]
