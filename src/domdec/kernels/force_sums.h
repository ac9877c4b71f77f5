#pragma once

#include "gpu_utils/kernels/fixed_sums.h"

BEGIN_KERNELS

/// Adds each home atom's sum to its force, and clears the sums. Copies are left without a force.
KERNEL void takeForceSums(Items items, int homeCount, GLOBAL ForceSum* RESTRICT sums,
                          GLOBAL Float4* RESTRICT forces)
{
    FOR_EACH_ITEM (atom) {
        const ForceSum sum = sums[atom], zero = {0, 0, 0};
        if ((sum.x | sum.y | sum.z) != 0) {
            forces[atom] = forces[atom] + withW(forceOfSum(sum), 0);
            sums[atom] = zero;
        }
        if (atom >= homeCount) forces[atom] = makeFloat4(0, 0, 0, 0);
    }
}

END_KERNELS
