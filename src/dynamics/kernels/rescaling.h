#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// One stochastic rescaling of a group, which takes its kinetic energy K to
/// K + inflow - decay K + swing sqrt(K), in kJ/mol. All zeros leave K alone.
STRUCT(Rescaling)
{
    float inflow, decay, swing;
};

END_KERNELS
