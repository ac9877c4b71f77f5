#pragma once

#include "dynamics/kernels/atom_traits.h"
#include "gpu_utils/kernels/status.h"

BEGIN_KERNELS

/// Gives `factor` times the velocities after a kick of so many ps.
KERNEL void kickFreeAxes(Items items, float time, float factor, GLOBAL const int* RESTRICT traits,
                         GLOBAL const Float4* RESTRICT forces, GLOBAL const Float4* velocities,
                         GLOBAL Float4* kicked, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (atom) {
        const Float4 v = velocities[atom];
        const Float3 force = freePart(frozenAxesOf(traits[atom]), xyz(forces[atom]));
        kicked[atom] = withW(factor * (xyz(v) + (time * v.w) * force), v.w);
    }
}

END_KERNELS
