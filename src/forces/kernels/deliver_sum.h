#pragma once

#include "gpu_utils/kernels/fixed_sums.h"

BEGIN_KERNELS

/// Adds all that one provider puts on an atom to its force, or to `sums` if it `usesSums`: see
/// Domain::forceSums.
FUNCTION void deliverSum(ForceSum sum, int atom, int usesSums, GLOBAL ForceSum* sums, GLOBAL Float4* forces)
{
    if ((sum.x | sum.y | sum.z) == 0) return;
    if (usesSums)
        sums[atom] = addForceSums(sums[atom], sum);
    else
        forces[atom] = forces[atom] + withW(forceOfSum(sum), 0);
}

END_KERNELS
