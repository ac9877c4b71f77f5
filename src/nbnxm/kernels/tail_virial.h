#pragma once

#include "gpu_utils/kernels/lambdas.h"
#include "gpu_utils/kernels/periodic_box.h"
#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

/// The part of the dispersion correction's virial that grows with lambda. `change` is that from state A to
/// state B, times the volume. An item is an axis.
KERNEL void sumTailVirial(Items items, float change, GLOBAL const StepLambdas* RESTRICT ring,
                          GLOBAL const PeriodicBox* RESTRICT box, GLOBAL Int64* totals,
                          GLOBAL const Status* status)
{
    FOR_EACH_ITEM (axis)
        addToTotal(totals, axis, lambdasNow(ring, status).vdw * change * box->a.w * box->b.w * box->c.w);
}

END_KERNELS
