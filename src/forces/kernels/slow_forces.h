#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

KERNEL void addSlowForces(Items items, float weight, GLOBAL const Float4* RESTRICT slow,
                          GLOBAL Float4* RESTRICT forces)
{
    FOR_EACH_ITEM (atom)
        forces[atom] = withW(xyz(forces[atom]) + weight * xyz(slow[atom]), 0);
}

END_KERNELS
