# snakemake --profile profiles/slurm all_ablations; docs/clusters.md explains it.
executor: slurm
jobs: 64
local-cores: 2
latency-wait: 60
slurm-requeue: true  # A pre-empted training saves its state, and resumes from it.
retries: 3  # So does one that reaches its time limit.
resources: {cpus: 1000000, gpu: 1000000}  # SLURM shares out the machines, so the local limits are lifted.
default-resources: {mem_mb: 16000, runtime: 240}  # Add slurm_partition and slurm_account if your site needs them.
set-threads: {trial: 4, pretrain: 4, train: 4, encode: 4, predict: 4, pictures: 1, timing: 4, layer_cost: 4}
set-resources:
  pretrain: {gpu: 1, mem_mb: 32000, runtime: 2880}
  train: {gpu: 1, mem_mb: 32000, runtime: 2880}
  trial: {gpu: 1, mem_mb: 32000, runtime: 240}  # The first one of a long training also searches for tile sizes.
  encode: {gpu: 1, mem_mb: 32000}
  predict: {gpu: 1}
  timing: {gpu: 1, slurm_extra: "'--exclusive'"}
  layer_cost: {gpu: 1, slurm_extra: "'--exclusive'"}
