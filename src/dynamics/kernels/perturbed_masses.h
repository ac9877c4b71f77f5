#pragma once

#include "dynamics/kernels/tally.h"
#include "gpu_utils/kernels/lambdas.h"

BEGIN_KERNELS

/// Of an atom, or of a centre-of-mass group. In u.
STRUCT(PerturbedMass)
{
    int index;
    float inA, change;
};

/// The first `atomCount` items are atoms, and the others are groups.
KERNEL void followMasses(Items items, int atomCount, GLOBAL const StepLambdas* RESTRICT ring,
                         GLOBAL const PerturbedMass* RESTRICT masses, GLOBAL Float4* RESTRICT velocities,
                         GLOBAL float* RESTRICT inverseGroupMasses, GLOBAL const Status* status)
{
    const float lambda = lambdasNow(ring, status).mass;
    FOR_EACH_ITEM (n) {
        const float inverse = 1 / (masses[n].inA + lambda * masses[n].change);
        if (n < atomCount)
            velocities[masses[n].index].w = inverse;
        else
            inverseGroupMasses[masses[n].index] = inverse;
    }
}

/// The derivative of the kinetic energy by lambda.
KERNEL void sumMassSlope(Items items, GLOBAL const PerturbedMass* RESTRICT masses,
                         GLOBAL const Float4* RESTRICT velocities, GLOBAL Int64* totals)
{
    FOR_EACH_ITEM (n) {
        const Float3 v = xyz(velocities[masses[n].index]);
        addToTotal(totals, massSlopeSlot, 0.5F * masses[n].change * dot(v, v));
    }
}

END_KERNELS
