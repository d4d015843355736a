# Snakemake finds this through the `profiles` link beside the Snakefile.
rerun-triggers: mtime  # Settings, data and code are already in each output's path.
rerun-incomplete: true
keep-going: true
scheduler: greedy
quiet: [host, reason]
