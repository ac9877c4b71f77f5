// The friction and noise of stochastic dynamics, which act half way through each drift. So an atom drifts
// with the mean of its velocities before and after the impulse.
#pragma once

#include "dynamics/kernels/atom_traits.h"
#include "dynamics/kernels/fused_vectors.h"
#include "dynamics/kernels/philox.h"
#include "gpu_utils/kernels/forecast.h"

BEGIN_KERNELS

/// Those of one step.
STRUCT(Impulses)
{
    Int64 seed, step;
    int bathCount;
    /// For each group, the share of the velocity that friction takes, and the noise for a mass of 1 u, in
    /// nm/ps.
    GLOBAL const Float2* forecast;
    GLOBAL const int* traits;
    GLOBAL const int* globalNumbers;
};

FUNCTION Float4 meanOverImpulse(Impulses all, int atom, Float4 before)
{
    const int traits = all.traits[atom];
    const Float2 bath = all.forecast[forecastRow(all.step, 1) * all.bathCount + bathOf(traits)];
    const Float3 impulse = plusScaled(-bath.x * xyz(before), bath.y * sqrt(before.w),
                                      normalVector(all.seed, all.step, all.globalNumbers[atom]));
    return withW(plusScaled(xyz(before), 0.5F, freePart(frozenAxesOf(traits), impulse)), before.w);
}

/// From the mean, once that has been constrained.
FUNCTION Float4 afterImpulse(Float4 mean, Float4 before)
{
    return withW(plusScaled(-xyz(before), 2, xyz(mean)), mean.w);
}

END_KERNELS
