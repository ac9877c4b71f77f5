#!/usr/bin/env bash
# One simulation on every GPU of two nodes. Submit it from the folder that holds NAME.tpr:
#
#     sbatch slurm-mdrun.sh NAME [MDRUN-FLAG...]
#
#SBATCH --job-name=quadrille
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --time=24:00:00
set -euo pipefail

# Every rank sees all the cards of its node and takes its own. With --gpus-per-task each sees only one, which works
# too, but may keep MPI from copying straight between them.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit \
    quadrille mdrun -nb gpu -deffnm "${1:?Name the run input, without .tpr}" "${@:2}"
