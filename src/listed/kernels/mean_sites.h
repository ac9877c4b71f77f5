// Virtual sites at the weighted mean of any number of atoms. Those of the n-th site are the entries from
// `starts[n]` up to `starts[n + 1]`.
#pragma once

#include "gpu_utils/kernels/nearest_image.h"

BEGIN_KERNELS

KERNEL void constructMeanSites(Items items, GLOBAL const int* RESTRICT sites,
                               GLOBAL const int* RESTRICT starts, GLOBAL const int* RESTRICT atoms,
                               GLOBAL const float* RESTRICT weights, GLOBAL Float4* RESTRICT positions,
                               GLOBAL const PeriodicBox* RESTRICT box)
{
    FOR_EACH_ITEM (n) {
        const Float3 origin = xyz(positions[atoms[starts[n]]]);
        Float3 offset = makeFloat3(0, 0, 0);
        for (int entry = starts[n] + 1; entry < starts[n + 1]; ++entry)
            offset += weights[entry] * nearestSeparation(*box, origin, xyz(positions[atoms[entry]]));
        positions[sites[n]] = withW(origin + offset, 0);
    }
}

KERNEL void spreadMeanSiteForces(Items items, GLOBAL const int* RESTRICT sites,
                                 GLOBAL const int* RESTRICT starts, GLOBAL const float* RESTRICT weights,
                                 GLOBAL const int* RESTRICT places, GLOBAL Float4* RESTRICT slots,
                                 GLOBAL Float4* RESTRICT forces)
{
    FOR_EACH_ITEM (n) {
        const Float3 force = xyz(forces[sites[n]]);
        forces[sites[n]] = makeFloat4(0, 0, 0, 0);
        for (int entry = starts[n]; entry < starts[n + 1]; ++entry)
            slots[places[entry]] = withW(weights[entry] * force, 0);
    }
}

END_KERNELS
