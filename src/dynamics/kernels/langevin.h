#pragma once

#include "dynamics/kernels/atom_traits.h"
#include "dynamics/kernels/philox.h"
#include "gpu_utils/kernels/forecast.h"

BEGIN_KERNELS

/// Puts the atoms' velocities in `saved`, and gives them the mean of those and what the impulse makes of
/// them. The forecast has, for each group, the share of the velocity that friction takes, and the noise for a
/// mass of 1 u, in nm/ps.
KERNEL void beginImpulse(Items items, Int64 seed, int bathCount, GLOBAL const Float2* RESTRICT forecast,
                         GLOBAL const int* RESTRICT traits, GLOBAL const int* RESTRICT globalNumbers,
                         GLOBAL Float4* RESTRICT saved, GLOBAL Float4* RESTRICT velocities,
                         GLOBAL Float4* RESTRICT forces, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    const Int64 step = status->step;
    const int firstEntry = forecastRow(step, 1) * bathCount;
    FOR_EACH_ITEM (atom) {
        const Float2 bath = forecast[firstEntry + bathOf(traits[atom])];
        const Float4 v = velocities[atom];
        const Float3 impulse =
            (bath.y * sqrt(v.w)) * normalVector(seed, step, globalNumbers[atom]) - bath.x * xyz(v);
        saved[atom] = v;
        velocities[atom] = withW(xyz(v) + 0.5F * freePart(frozenAxesOf(traits[atom]), impulse), v.w);
        forces[atom] = makeFloat4(0, 0, 0, 0);
    }
}

/// From the mean velocities, now constrained, to those after the impulse.
KERNEL void endImpulse(Items items, GLOBAL const int* RESTRICT traits, GLOBAL const Float4* RESTRICT saved,
                       GLOBAL Float4* RESTRICT velocities, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (atom) {
        const Float4 mean = velocities[atom];
        velocities[atom] =
            withW(freePart(frozenAxesOf(traits[atom]), 2.0F * xyz(mean) - xyz(saved[atom])), mean.w);
    }
}

END_KERNELS
