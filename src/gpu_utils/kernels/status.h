#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// `staleListFault` and `fullListFault` are no blow-ups: the host searches, and runs that step again.
enum {
    noFault,
    forceFault,
    positionFault,
    constraintFault,
    wallFault,   ///< an atom is beyond a wall
    escapeFault, ///< under pbc = xy, an atom is too far away along z
    boxFault,
    virialFault,
    kineticFault,
    staleListFault,
    fullListFault,
    bondLengthFault ///< a bond is longer than its table, or than its FENE potential allows
};
enum { noAtom = -1 };

/// How the run is going, kept on the device. The host reads it whenever it waits anyway.
STRUCT(Status)
{
    Int64 step;       ///< advanced by the integrator, which proves that kernels ran; it stops at a fault
    int faultCount;   ///< never falls
    int fault;        ///< the first one
    int faultyAtom;   ///< or noAtom
    int faultStepTag; ///< set by a fault in the very launch that advances `step`: see stepOfFault
};

FUNCTION void raiseFault(GLOBAL Status* status, int fault, int atom)
{
    // The test keeps the count from wrapping around.
    if (status->faultCount == 0 && atomicAddInt(&status->faultCount, 1) == 0) {
        status->fault = fault;
        status->faultyAtom = atom;
    }
}

END_KERNELS
