// The sums of dE/dq: see PotentialSums.
#pragma once

#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

/// From kJ/mol/e. A term that does not fit comes with a force that raises a fault.
FUNCTION Int64 fixedPotential(float potential)
{
    return fabs(potential) < LARGEST_TERM ? roundToInt64(potential * TOTAL_SCALE) : 0;
}

FUNCTION void addPotential(GLOBAL Int64* sums, int number, float potential)
{
    atomicAddInt64(sums + number, fixedPotential(potential));
}

END_KERNELS
