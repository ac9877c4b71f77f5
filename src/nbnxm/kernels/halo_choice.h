// Chooses the home clusters that go to other ranks' halos. An item is a cluster. They take their places in
// the messages in any order, which no sum of the forces or the energies depends on.
#pragma once

#include "gpu_utils/kernels/status.h"
#include "nbnxm/kernels/halo_scope.h"

BEGIN_KERNELS

FUNCTION Float3 inBrick(PeriodicBox box, Float4 fractions)
{
    return makeFloat3(fractions.x * box.a.x, fractions.y * box.b.y, fractions.z * box.c.z);
}

/// How far a cluster reaches out of a domain along any axis, in nm.
FUNCTION float strayOf(ClusterBounds cluster, Float3 low, Float3 high)
{
    return greater(outside(xyz(cluster.low), low, high), outside(xyz(cluster.high), low, high));
}

/// `stray` gets the bits of the greatest, which are in the order of the floats.
KERNEL void measureStrays(Items items, Float4 low, Float4 high, GLOBAL const PeriodicBox* RESTRICT box,
                          GLOBAL const ClusterBounds* RESTRICT bounds, GLOBAL int* stray)
{
    FOR_EACH_ITEM (cluster) {
        const ClusterBounds own = bounds[cluster];
        const float distance = strayOf(own, inBrick(*box, low), inBrick(*box, high));
        if (own.high.w > 0 && distance > 0) atomicMaxInt(stray, (int)bitsOfFloat(distance));
    }
}

/// `counts` gets the clusters for each neighbour. Unless it `onlyCounts`, it raises `fullListFault` if one
/// finds no room, or if the atoms or the box have left the scope.
KERNEL void chooseHalo(Items items, int onlyCounts, GLOBAL const HaloScope* RESTRICT haloScope,
                       GLOBAL const Neighbour* RESTRICT neighbours, GLOBAL const DomainImage* RESTRICT images,
                       GLOBAL const PeriodicBox* RESTRICT periodicBox, GLOBAL const Float4* RESTRICT shifts,
                       GLOBAL const ClusterBounds* RESTRICT bounds, GLOBAL int* counts,
                       GLOBAL int* RESTRICT clusters, GLOBAL ShiftSet* RESTRICT shiftSets,
                       GLOBAL Status* status)
{
    const HaloScope scope = *haloScope;
    const PeriodicBox box = *periodicBox;
    const Float3 low = inBrick(box, scope.low), high = inBrick(box, scope.high),
                 margin = makeFloat3(scope.stray, scope.stray, scope.stray),
                 depth = margin + makeFloat3(scope.reach, scope.reach, scope.reach);
    const int hasShrunk =
        box.a.x < scope.leastHeights.x || box.b.y < scope.leastHeights.y || box.c.z < scope.leastHeights.z;
    FOR_EACH_ITEM (cluster) {
        const ClusterBounds own = bounds[cluster];
        if (own.high.w == 0) continue;
        if (!onlyCounts && (hasShrunk || strayOf(own, low, high) > scope.stray))
            raiseFault(status, fullListFault, noAtom);
        if (strayOf(own, low + depth, high - depth) == 0) continue;

        for (int n = 0; n < scope.neighbourCount; ++n) {
            const Neighbour neighbour = neighbours[n];
            ShiftSet met = {{0, 0, 0, 0}};
            for (int k = neighbour.firstImage; k < neighbour.endImage; ++k) {
                const DomainImage image = images[k];
                const int shift = (int)image.low.w;
                const Float3 offset = xyz(shifts[shift]);
                const Float3 apart =
                    gapBetween(xyz(own.low), xyz(own.high), inBrick(box, image.low) + offset - margin,
                               inBrick(box, image.high) + offset + margin);
                if (dot(apart, apart) < scope.reach * scope.reach) met.words[shift / 32] |= 1U << shift % 32;
            }
            if ((met.words[0] | met.words[1] | met.words[2] | met.words[3]) == 0) continue;
            const int place = neighbour.firstPlace + atomicAddInt(counts + n, 1);
            if (onlyCounts) continue;
            if (place >= neighbour.endPlace) {
                raiseFault(status, fullListFault, noAtom);
                continue;
            }
            clusters[place] = cluster;
            shiftSets[place] = met;
        }
    }
}

END_KERNELS
