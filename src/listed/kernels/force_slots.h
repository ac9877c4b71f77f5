#pragma once

#include "gpu_utils/kernels/fixed_sums.h"

BEGIN_KERNELS

/// The slots of the n-th of `atoms` are those from `starts[n]` up to `starts[n + 1]`.
KERNEL void addForceSlots(Items items, GLOBAL const int* RESTRICT atoms, GLOBAL const int* RESTRICT starts,
                          GLOBAL const Float4* RESTRICT slots, int overwrites, GLOBAL Float4* RESTRICT forces)
{
    FOR_EACH_ITEM (n) {
        const int end = starts[n + 1];
        Float4 sum = overwrites ? makeFloat4(0, 0, 0, 0) : forces[atoms[n]];
        // A GPU waits for the loads of a whole round together.
        const int round = ON_HOST ? 1 : 8;
        for (int first = starts[n]; first < end; first += round) {
            UNROLL
            for (int k = 0; k < round; ++k)
                sum = sum + (first + k < end ? slots[first + k] : makeFloat4(0, 0, 0, 0));
        }
        forces[atoms[n]] = sum;
    }
}

/// The same, for a reproducible run.
KERNEL void sumForceSlots(Items items, GLOBAL const int* RESTRICT atoms, GLOBAL const int* RESTRICT starts,
                          GLOBAL const Float4* RESTRICT slots, GLOBAL ForceSum* RESTRICT sums,
                          GLOBAL Status* status)
{
    FOR_EACH_ITEM (n) {
        ForceSum sum = sums[atoms[n]];
        for (int slot = starts[n]; slot < starts[n + 1]; ++slot)
            sum = addForceTerm(sum, xyz(slots[slot]), atoms[n], status);
        sums[atoms[n]] = sum;
    }
}

END_KERNELS
