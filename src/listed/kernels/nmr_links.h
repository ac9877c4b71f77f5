// What the kernels of distance and orientation restraints share. A link is the vector from one atom to
// another. Every rank gets all the links, and computes the same forces on them.
#pragma once

#include "comm/kernels/pooled_sums.h"
#include "gpu_utils/kernels/nearest_image.h"
#include "gpu_utils/kernels/status.h"
#include "listed/kernels/asymmetry.h"

BEGIN_KERNELS

/// In the Totals. The deviation is the violation of distances, or the scaled mean square one of orientations.
enum { nmrEnergySlot, nmrDeviationSlot, nmrVirialSlot, nmrAsymmetrySlot = 2 + symmetricTensorSlots };

STRUCT(NmrTask)
{
    int pairCount, averageCount; ///< the second is zero without averaging over time
    float forceConstant;
    float decay; ///< of the past's weight in one step
    int wantsEnergies;
};

/// The history has a row for even steps and one for odd steps, each as `distanceHistoryName` describes it. A
/// step reads its own and writes the other, so it may be repeated.
STRUCT(Averages)
{
    GLOBAL const float* past;
    GLOBAL float* next;
    float filled; ///< 1 - exp(-t/tau), the weight of all steps so far
};

FUNCTION Averages averagesNow(NmrTask task, GLOBAL float* history, GLOBAL const Status* status, int item)
{
    const int width = 1 + task.averageCount, own = (int)(status->step & 1) * width, other = width - own;
    const float lack = task.decay * history[own];
    if (item == 0) history[other] = lack;
    const Averages averages = {history + own + 1, history + other + 1, 1 - lack};
    return averages;
}

/// Each link has a bundle with the bits of its ends' positions, to which only their home ranks add.
KERNEL void offerLinkEnds(Items items, GLOBAL const int* RESTRICT homes,
                          GLOBAL const Float4* RESTRICT positions, GLOBAL Int64* RESTRICT pool)
{
    FOR_EACH_ITEM (end) {
        if (homes[end] < 0) continue;
        const Float4 x = positions[homes[end]];
        const int first = end * (slotsInBundle / 2);
        pool[first] = bitsOfFloat(x.x);
        pool[first + 1] = bitsOfFloat(x.y);
        pool[first + 2] = bitsOfFloat(x.z);
    }
}

FUNCTION Float3 pooledPosition(const Int64* bits)
{
    return makeFloat3(floatOfBits((UInt)bits[0]), floatOfBits((UInt)bits[1]), floatOfBits((UInt)bits[2]));
}

KERNEL void measureLinks(Items items, SumParts shape, GLOBAL Int64* RESTRICT pool,
                         GLOBAL const PeriodicBox* RESTRICT box, GLOBAL Float4* RESTRICT links)
{
    FOR_EACH_ITEM (link) {
        Int64 bits[slotsInBundle];
        takeBundle(pool, shape, link, bits);
        links[link] =
            withW(nearestSeparation(*box, pooledPosition(bits), pooledPosition(bits + slotsInBundle / 2)), 0);
    }
}

/// Writes the force on each link to the ForceSlots of those of its ends that are at home.
KERNEL void applyLinkForces(Items items, int wantsVirial, GLOBAL const Float4* RESTRICT links,
                            GLOBAL const Float4* RESTRICT onLinks, GLOBAL const int* RESTRICT homes,
                            GLOBAL const int* RESTRICT places, GLOBAL Float4* RESTRICT slots,
                            GLOBAL Int64* RESTRICT totals)
{
    FOR_EACH_ITEM (pair) {
        const Float3 link = xyz(links[pair]), force = xyz(onLinks[pair]);
        const int from = 2 * pair, to = from + 1;
        if (homes[from] >= 0) slots[places[from]] = withW(-force, 0);
        if (homes[to] >= 0) slots[places[to]] = withW(force, 0);
        if (!wantsVirial) continue;
        addTensorToTotal(totals, nmrVirialSlot, addOuter(zeroTensor(), -0.5F * link, force));
        addAsymmetry(totals, nmrAsymmetrySlot, link, force);
    }
}

END_KERNELS
