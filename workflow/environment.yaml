# Snakemake's linter wants each rule to name an environment. Jobs run with the Python that runs Snakemake.
channels: [conda-forge]
dependencies: [python>=3.11]
