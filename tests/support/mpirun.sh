#!/usr/bin/env bash
# Usage: mpirun.sh MPIRUN RANKS COMMAND...
# Runs more ranks than there are cores under Open MPI: ranks that wait must then give way to those that work.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_WAIT_POLICY=passive
exec "$1" --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 --timeout 900 -np "${@:2}"
