#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// All that a search needs to know of a slot of the halo.
STRUCT(HaloAtom)
{
    Float4 positionAndCharge;
    Float2 lj;
    int type;
    int globalNumber; ///< -1 if the slot is unused
};

END_KERNELS
