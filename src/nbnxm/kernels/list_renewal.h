// For lists that a GPU renews without the host.
#pragma once

#include "nbnxm/kernels/clustering.h"
#include "nbnxm/kernels/list_watch.h"

BEGIN_KERNELS

/// Only CUDA's kernels are given one.
STRUCT(WatchedAtoms)
{
    float cutoff;
    GLOBAL const PeriodicBox* box;
    GLOBAL const int* slotOfAtom;
    GLOBAL const Float4* imagesAndCharges;
    GLOBAL const ListOrigin *search, *pruning;
    GLOBAL const Float4 *atSearch, *atPruning;
    GLOBAL Float4 *positionsAndCharges, *lastPositions, *shifts;
    GLOBAL int* needs; ///< which are to be cleared after the computation
};

/// It is read apart, so that a GPU waits for it together with the atom's new position.
STRUCT(SlotPast)
{
    Float4 imagesAndCharge, last, atSearch, atPruning;
};

FUNCTION SlotPast pastOf(WatchedAtoms w, int slot)
{
    const SlotPast past = {w.imagesAndCharges[slot], w.positionsAndCharges[slot], w.atSearch[slot],
                           w.atPruning[slot]};
    return past;
}

/// What `followAtoms` and `watchLists` do for one slot, as part of the kernel that gives its atom a position.
/// Lists that need a search need pruning too.
FUNCTION void followAndWatch(WatchedAtoms w, PeriodicBox box, ListOrigin outer, ListOrigin inner, int slot,
                             SlotPast past, Float4 position)
{
    const Float4 x = sortedImage(box, position, past.imagesAndCharge);
    const int isStale = hasOutrun(outer, box, w.cutoff, past.atSearch, x);
    const int isDue = isStale | hasOutrun(inner, box, w.cutoff, past.atPruning, x);
    w.positionsAndCharges[slot] = x;
    w.lastPositions[slot] = past.last;
    if (isStale) w.needs[needsSearch] = 1;
    if (isDue) w.needs[needsPruning] = 1;
}

/// Before a search, which it counts. Far from the box, positions would lose precision. The atoms of a slab
/// keep their heights, which its dipole term depends on.
KERNEL void wrapForSearch(Items items, int isSlab, GLOBAL const PeriodicBox* RESTRICT periodicBox,
                          GLOBAL Float4* RESTRICT positions, GLOBAL int* RESTRICT searchCount)
{
    const PeriodicBox box = *periodicBox;
    FOR_EACH_ITEM (atom) {
        const Float3 x = xyz(positions[atom]);
        Float3 images = imagesIntoBrick(box, x);
        if (isSlab) images.z = 0;
        positions[atom] = withW(translate(box, x, images), 0);
        if (atom == 0) ++*searchCount;
    }
}

END_KERNELS
