// For lists that a GPU renews without the host.
#pragma once

#include "nbnxm/kernels/list_watch.h"

BEGIN_KERNELS

/// What `followAndWatchAtoms` works on, for a kernel that does the same as it gives the atoms their
/// positions. Only CUDA's kernels are given one.
STRUCT(WatchedAtoms)
{
    float cutoff, nextRadius;
    GLOBAL const PeriodicBox* box;
    GLOBAL const int* slotOfAtom;
    GLOBAL const Float4* imagesAndCharges;
    GLOBAL const ListOrigin *search, *pruning;
    GLOBAL const Float4 *atSearch, *atPruning;
    GLOBAL Float4 *positionsAndCharges, *moves, *ahead, *shifts;
    GLOBAL int* needs; ///< which are to be cleared after the computation
};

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
