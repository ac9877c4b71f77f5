// See docs/slabs.md. Charges come as those of the states A and B.
#pragma once

#include "comm/kernels/pooled_sums.h"
#include "gpu_utils/kernels/lambdas.h"
#include "gpu_utils/kernels/periodic_box.h"
#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

/// The moments of one state are the sums of q x, q y, q z and q z^2. Those of both make one bundle.
enum { momentCount = 4, atomsInDipoleChunk = 16 };

KERNEL void sumMoments(Items items, int atomCount, SumParts shape, GLOBAL const Float2* RESTRICT charges,
                       GLOBAL const Float4* RESTRICT positions, GLOBAL Int64* parts)
{
    FOR_EACH_ITEM (chunk) {
        Int64 sums[slotsInBundle] = {0, 0, 0, 0, 0, 0, 0, 0};
        const int first = chunk * atomsInDipoleChunk;
        for (int atom = first; atom < first + atomsInDipoleChunk && atom < atomCount; ++atom) {
            const Float4 x = positions[atom];
            const float levers[momentCount] = {x.x, x.y, x.z, x.z * x.z};
            UNROLL
            for (int k = 0; k < momentCount; ++k) {
                sums[k] += pooledTerm(charges[atom].x * levers[k]);
                sums[momentCount + k] += pooledTerm(charges[atom].y * levers[k]);
            }
        }
        UNROLL
        for (int k = 0; k < slotsInBundle; ++k)
            addToPool(parts, shape, k, chunk, sums[k]);
    }
}

/// There is one item. If it `tallies`, the host gets the moments too.
KERNEL void takeMoments(Items items, int tallies, SumParts shape, GLOBAL Int64* RESTRICT parts,
                        GLOBAL float* RESTRICT moments, GLOBAL Int64* RESTRICT totals)
{
    FOR_EACH_ITEM (only) {
        float sums[slotsInBundle];
        takeFromPool(parts, shape, only, sums);
        for (int k = 0; k < slotsInBundle; ++k) {
            moments[k] = sums[k];
            if (tallies) addToTotal(totals, k, sums[k]);
        }
    }
}

/// The slope of one state's energy by the position of a unit charge at `z`, times the volume.
FUNCTION Float3 dipoleSlope(Float4 coupling, GLOBAL const float* moments, float netCharge, float z)
{
    return 2 * makeFloat3(coupling.x * moments[0], coupling.y * moments[1],
                          coupling.z * (moments[2] - netCharge * z));
}

KERNEL void addDipoleForces(Items items, Float4 coupling, float netChargeA, float netChargeB,
                            GLOBAL const float* RESTRICT moments, GLOBAL const StepLambdas* RESTRICT ring,
                            GLOBAL const Float2* RESTRICT charges, GLOBAL const Float4* RESTRICT positions,
                            GLOBAL const PeriodicBox* RESTRICT box, GLOBAL Float4* RESTRICT forces,
                            GLOBAL const Status* status)
{
    const float lambda = lambdasNow(ring, status).coulomb, inverseVolume = box->a.w * box->b.w * box->c.w;
    FOR_EACH_ITEM (atom) {
        const float z = positions[atom].z;
        const Float3 slope =
            (1 - lambda) * charges[atom].x * dipoleSlope(coupling, moments, netChargeA, z) +
            lambda * charges[atom].y * dipoleSlope(coupling, moments + momentCount, netChargeB, z);
        forces[atom] = withW(xyz(forces[atom]) - inverseVolume * slope, 0);
    }
}

END_KERNELS
