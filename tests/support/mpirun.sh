#!/usr/bin/env bash
# Usage: mpirun.sh MPIRUN RANKS COMMAND...
# Runs more ranks than there are cores, under Open MPI or MPICH: ranks that wait must then give way to those that work.
export OMP_WAIT_POLICY=passive
if [[ $("$1" --version 2>&1) == HYDRA* ]]; then
    export MPIEXEC_TIMEOUT=900 MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=32
    exec "$1" -np "${@:2}"
fi
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
exec "$1" --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 --timeout 900 -np "${@:2}"
