#!/usr/bin/env bash
# Builds the example plug-in's table through a single-node SLURM on loopback, and checks that it equals the local one.
# Needs root, Debian's slurm-wlm and munge, and `pip install '.[slurm]'`. Usage: tests/slurm.sh [TABLE [CONFIGFILE]]
set -euo pipefail
PATH="$(cd "$(dirname "$0")/.." && pwd)/.venv/bin:$PATH"
table=${1:-my_table}
examples=$(cd "$(dirname "$0")/../examples" && pwd)
config=${2:+--configfile $(realpath "$2")}
work=$(mktemp -d)
trap 'scancel --user root || true; kill $(jobs -p); wait; rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"

mungekey --keyfile munge.key
munged --foreground --force --key-file munge.key --socket "$work/munge" --pid-file munge.pid --seed-file seed 2> munge.log &
export SLURM_CONF=$work/slurm.conf
cat > slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
AuthInfo=socket=$work/munge
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=64000
PartitionName=all Nodes=node Default=YES
CONF
mkdir state spool bin
# Snakemake's plugin drops every SLURM_ variable inside a job, where srun would then look for another cluster.
printf '#!/bin/sh\nSLURM_CONF=%q exec %q "$@"\n' "$SLURM_CONF" "$(command -v srun)" > bin/srun
chmod +x bin/srun
PATH=$work/bin:$PATH
slurmctld -D > slurmctld.log 2>&1 &
slurmd -D -N node > slurmd.log 2>&1 &
timeout 60 bash -c 'until sinfo -h -o %t | grep -q idle; do sleep 1; done' || { tail ./*.log; exit 1; }

superseg init cluster
superseg init local
for study in cluster local; do
  cp "$examples"/*.{py,yaml} $study
  python $study/write_scans.py $study/scans 20 4
done
# This node has no GPU, and weights are identical only at the same number of threads.
sed -i -E 's/gpu: 1, //; /predict: \{gpu: 1\}/d; /^set-threads/d' cluster/profiles/slurm/config.yaml
polling=(--slurm-status-command squeue --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2)
(cd cluster && snakemake "$table" --profile profiles/slurm --slurm-no-account "${polling[@]}" $config)
(cd local && snakemake "$table" --cores 8 $config)
test "$(squeue -h -t COMPLETED | wc -l)" -gt 0
cmp {cluster,local}/results/demo/tables/"$table".csv
superseg audit cluster/results/demo --against local/results/demo
