#!/usr/bin/env bash
# One simulation on every GPU of two nodes. Submit it from the folder that holds NAME.tpr:
#
#     sbatch slurm-mdrun.sh NAME [MDRUN-FLAG...]
#
# It starts MPI through PMIx. If your MPI needs another of `srun --mpi=list`, such as pmi2, export it as SLURM_MPI_TYPE.
#
#SBATCH --job-name=quadrille
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --time=24:00:00
set -euo pipefail

name=${1:?Name the run input}

# Every rank must see all the cards of its node, and then takes its own. --gpus-per-task, or a site's default binding,
# would hide the others, and halos could not go by peer memory. The log's line "Halos travel" tells which it is.
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --gpu-bind=none --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit \
    quadrille mdrun -nb gpu -deffnm "${name%.tpr}" "${@:2}"
