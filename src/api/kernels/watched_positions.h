// The first kernel of a call that does not wait. Only CUDA runs it.
#pragma once

#include "api/kernels/caller_arrays.h"
#include "nbnxm/kernels/list_renewal.h"

BEGIN_KERNELS

/// There is an item for each atom, and then one for each shift.
KERNEL void takeWatchedPositions(Items items, int atomCount, CellAxes cell, int isDouble,
                                 GLOBAL const void* RESTRICT from, GLOBAL Float4* RESTRICT positions,
                                 WatchedAtoms w, GLOBAL Status* status)
{
    const Watch watch = watchOf(*w.box, *w.search, *w.pruning, w.cutoff, w.nextRadius);
    FOR_EACH_ITEM (item) {
        if (item >= atomCount) {
            w.shifts[item - atomCount] = shiftVector(watch.box, item - atomCount);
            continue;
        }
        const int atom = item, slot = max(w.slotOfAtom[atom], 0);
        const Float4 own = w.imagesAndCharges[slot];
        const SlotPast past = {w.positionsAndCharges[slot], w.atSearch[slot], w.atPruning[slot],
                               w.moves[slot]};
        const Float4 position = takenPosition(&cell, 0, isDouble, from, atom, positions[atom], status);
        if (w.slotOfAtom[atom] >= 0) {
            const Float4 x = sortedImage(watch.box, position, own);
            w.positionsAndCharges[slot] = x;
            watchAtom(watch, past, x, w.moves + slot, w.ahead + slot, w.needs);
        }
        positions[atom] = position;
    }
}

END_KERNELS
