#pragma once

#include "dynamics/kernels/impulse.h"
#include "gpu_utils/kernels/status.h"

BEGIN_KERNELS

/// Puts the atoms' velocities in `saved`, and gives them the mean of those and what the impulse makes of
/// them.
KERNEL void beginImpulse(Items items, Int64 seed, int bathCount, GLOBAL const Float2* RESTRICT forecast,
                         GLOBAL const int* RESTRICT traits, GLOBAL const int* RESTRICT globalNumbers,
                         GLOBAL Float4* RESTRICT saved, GLOBAL Float4* RESTRICT velocities,
                         GLOBAL Float4* RESTRICT forces, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    const Impulses impulses = {seed, status->step, bathCount, forecast, traits, globalNumbers};
    FOR_EACH_ITEM (atom) {
        const Float4 v = velocities[atom];
        saved[atom] = v;
        velocities[atom] = meanOverImpulse(impulses, atom, v);
        forces[atom] = makeFloat4(0, 0, 0, 0);
    }
}

/// From the mean velocities, now constrained, to those after the impulse.
KERNEL void endImpulse(Items items, GLOBAL const int* RESTRICT traits, GLOBAL const Float4* RESTRICT saved,
                       GLOBAL Float4* RESTRICT velocities, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (atom) {
        const Float4 v = afterImpulse(velocities[atom], saved[atom]);
        velocities[atom] = withW(freePart(frozenAxesOf(traits[atom]), xyz(v)), v.w);
    }
}

END_KERNELS
