// The first kernel of a call that does not wait. Only CUDA runs it.
#pragma once

#include "api/kernels/caller_arrays.h"
#include "nbnxm/kernels/list_renewal.h"

BEGIN_KERNELS

/// There is an item for each atom, and then one for each shift.
KERNEL void takeWatchedPositions(Items items, int atomCount, CellAxes cell, int isDouble,
                                 GLOBAL const void* RESTRICT from, GLOBAL Float4* RESTRICT positions,
                                 WatchedAtoms watched, GLOBAL Status* status)
{
    const PeriodicBox box = *watched.box;
    const ListOrigin outer = *watched.search, inner = *watched.pruning;
    FOR_EACH_ITEM (item) {
        if (item >= atomCount) {
            watched.shifts[item - atomCount] = shiftVector(box, item - atomCount);
            continue;
        }
        const int atom = item, slot = watched.slotOfAtom[atom];
        const SlotPast past = pastOf(watched, max(slot, 0));
        const Float4 position = takenPosition(&cell, 0, isDouble, from, atom, positions[atom], status);
        if (slot >= 0) followAndWatch(watched, box, outer, inner, slot, past, position);
        positions[atom] = position;
    }
}

END_KERNELS
