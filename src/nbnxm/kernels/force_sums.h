// The fixed-point sums of the forces on a GPU. See FORCE_SCALE in list_layout.h.
//
// The sums of 32 slots make a block: their x, then y, then z, so that a team's atomic adds fall in few cache
// lines. Among the 32-bit sums, a fourth line marks the slots whose 64-bit sums are in use.
#pragma once

#include "gpu_utils/kernels/status.h"
#include "nbnxm/kernels/list_layout.h"

BEGIN_KERNELS

enum { slotsInBlock = 32, linesInBlock = 4, marksLine = 3 };
enum { hasLargeForce = 1, hasFaultyForce = 2 };

FUNCTION UInt sumIndex(int slot)
{
    return (UInt)slot + (linesInBlock - 1) * ((UInt)slot & -slotsInBlock);
}

/// For the rare component that may not be small.
FUNCTION void addLargeForce(GLOBAL int* small, GLOBAL Int64* large, int slot, int axis, float force)
{
    const int fits = (int)(fabs(force) < LARGEST_FORCE);
    if (fits) atomicAddInt64(large + (3 * slot + axis), roundToInt64(force * FORCE_SCALE));
    atomicOrInt(small + (sumIndex(slot) + marksLine * slotsInBlock), fits ? hasLargeForce : hasFaultyForce);
}

/// Writes every atom's force, and clears the sums. There is an item for each slot and each atom.
KERNEL void collectPairForces(Items items, int slotCount, int atomCount,
                              GLOBAL const int* RESTRICT atomInSlot, GLOBAL const int* RESTRICT slotOfAtom,
                              GLOBAL int* RESTRICT small, GLOBAL Int64* RESTRICT large,
                              GLOBAL Float4* RESTRICT forces, GLOBAL Status* status)
{
    FOR_EACH_ITEM (item) {
        if (item < atomCount && slotOfAtom[item] < 0) forces[item] = makeFloat4(0, 0, 0, 0);
        if (item >= slotCount) continue;
        const int atom = atomInSlot[item];
        const UInt first = sumIndex(item);
        int marks = small[first + marksLine * slotsInBlock];
        float force[3];
        UNROLL
        for (int axis = 0; axis < 3; ++axis)
            force[axis] = (float)small[first + axis * slotsInBlock];
        UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            small[first + axis * slotsInBlock] = 0;
            // A sum that has wrapped around has most likely landed in the outer half of its range.
            if (fabs(force[axis]) > 0x1p30F) marks |= hasFaultyForce;
            if (marks == 0) continue;
            force[axis] += (float)large[3 * item + axis];
            large[3 * item + axis] = 0;
        }
        if (marks != 0) small[first + marksLine * slotsInBlock] = 0;
        if (atom < 0) continue;
        if (marks & hasFaultyForce) raiseFault(status, forceFault, atom);
        forces[atom] = withW((1 / FORCE_SCALE) * makeFloat3(force[0], force[1], force[2]), 0);
    }
}

END_KERNELS
