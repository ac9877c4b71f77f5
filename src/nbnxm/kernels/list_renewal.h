// For lists that a GPU renews without the host.
#pragma once

#include "nbnxm/kernels/clustering.h"
#include "nbnxm/kernels/list_watch.h"

BEGIN_KERNELS

/// `followAtoms` and `watchLists` in one. Lists that need a search need pruning too. The flags are cleared
/// once they have been met.
KERNEL void
followAndWatchAtoms(Items items, int slotCount, float cutoff, GLOBAL const PeriodicBox* RESTRICT periodicBox,
                    GLOBAL const Float4* RESTRICT positions, GLOBAL const int* RESTRICT atomInSlot,
                    GLOBAL const Float4* RESTRICT imagesAndCharges, GLOBAL const ListOrigin* RESTRICT search,
                    GLOBAL const Float4* RESTRICT atSearch, GLOBAL const ListOrigin* RESTRICT pruning,
                    GLOBAL const Float4* RESTRICT atPruning, GLOBAL Float4* RESTRICT positionsAndCharges,
                    GLOBAL Float4* RESTRICT lastPositions, GLOBAL Float4* RESTRICT shifts, GLOBAL int* needs)
{
    const PeriodicBox box = *periodicBox;
    const ListOrigin outer = *search, inner = *pruning;
    FOR_EACH_ITEM (slot) {
        if (slot >= slotCount) {
            shifts[slot - slotCount] = shiftVector(box, slot - slotCount);
            continue;
        }
        // These loads come first, so that a GPU waits for them together.
        const int atom = atomInSlot[slot];
        const Float4 own = imagesAndCharges[slot], last = positionsAndCharges[slot];
        const Float4 searched = atSearch[slot], pruned = atPruning[slot];
        if (atom < 0) continue;
        const Float4 x = sortedImage(box, positions[atom], own);
        positionsAndCharges[slot] = x;
        lastPositions[slot] = last;
        const int isStale = hasOutrun(outer, box, cutoff, searched, x);
        if (isStale) needs[needsSearch] = 1;
        if (isStale || hasOutrun(inner, box, cutoff, pruned, x)) needs[needsPruning] = 1;
    }
}

/// Before a search, which it counts. Far from the box, positions would lose precision.
KERNEL void wrapForSearch(Items items, GLOBAL const PeriodicBox* RESTRICT periodicBox,
                          GLOBAL Float4* RESTRICT positions, GLOBAL int* RESTRICT searchCount)
{
    const PeriodicBox box = *periodicBox;
    FOR_EACH_ITEM (atom) {
        const Float3 x = xyz(positions[atom]);
        positions[atom] = withW(translate(box, x, imagesIntoBrick(box, x)), 0);
        if (atom == 0) ++*searchCount;
    }
}

END_KERNELS
