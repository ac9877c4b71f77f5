// The fixed-point sums of the forces on a GPU. See FORCE_SCALE in list_layout.h.
#pragma once

#include "gpu_utils/kernels/status.h"
#include "nbnxm/kernels/list_layout.h"

BEGIN_KERNELS

enum { slotsInBlock = 32 };
enum { hasLargeForce = 1, hasFaultyForce = 2 };

/// The 32-bit sums of consecutive slots. Atomic adds are what limits the pair kernel, so x and y share one.
STRUCT(SumBlock)
{
    Int64 xy[slotsInBlock]; ///< x + 2^32 y
    int z[slotsInBlock];
    int marks[slotsInBlock]; ///< non-zero where the 64-bit sums are in use
};

FUNCTION void addForce(GLOBAL SumBlock* small, GLOBAL Int64* large, int slot, Float3 force)
{
    GLOBAL SumBlock* block = small + (UInt)slot / slotsInBlock;
    const UInt at = (UInt)slot % slotsInBlock;
    const float size = fabs(force.x) + fabs(force.y) + fabs(force.z);
    const Float3 fixed = FORCE_SCALE * force;
    if (size < SMALL_FORCE) {
        if (size == 0) return;
        atomicAddInt64(block->xy + at, roundToInt(fixed.x) + roundToInt(fixed.y) * ((Int64)1 << 32));
        atomicAddInt(block->z + at, roundToInt(fixed.z));
        return;
    }
    atomicOrInt(block->marks + at, size < LARGEST_FORCE ? hasLargeForce : hasFaultyForce);
    const int first = 3 * slot;
    atomicAddInt64(large + first, roundToInt64(fixed.x));
    atomicAddInt64(large + first + 1, roundToInt64(fixed.y));
    atomicAddInt64(large + first + 2, roundToInt64(fixed.z));
}

/// Writes every atom's force, and clears the sums. There is an item for each slot and each atom.
KERNEL void collectPairForces(Items items, int slotCount, int atomCount,
                              GLOBAL const int* RESTRICT atomInSlot, GLOBAL const int* RESTRICT slotOfAtom,
                              GLOBAL SumBlock* RESTRICT small, GLOBAL Int64* RESTRICT large,
                              GLOBAL Float4* RESTRICT forces, GLOBAL Status* status)
{
    FOR_EACH_ITEM (item) {
        if (item < atomCount && slotOfAtom[item] < 0) forces[item] = makeFloat4(0, 0, 0, 0);
        if (item >= slotCount) continue;
        GLOBAL SumBlock* block = small + item / slotsInBlock;
        const int at = item % slotsInBlock, atom = atomInSlot[item], marks = block->marks[at];
        const Int64 xy = block->xy[at];
        Float3 sum = makeFloat3((float)(int)xy, (float)(int)((xy - (int)xy) >> 32), (float)block->z[at]);
        // A sum that has wrapped around has most likely landed in the outer half of its range.
        const int wrapped = (int)(fmax(fmax(fabs(sum.x), fabs(sum.y)), fabs(sum.z)) > 0x1p30F);
        if (marks != 0) {
            const int first = 3 * item;
            sum += makeFloat3((float)large[first], (float)large[first + 1], (float)large[first + 2]);
            large[first] = large[first + 1] = large[first + 2] = 0;
            block->marks[at] = 0;
        }
        if (atom >= 0) forces[atom] = withW((1 / FORCE_SCALE) * sum, 0);
        if (atom >= 0 && (wrapped || (marks & hasFaultyForce))) raiseFault(status, forceFault, atom);
        block->xy[at] = 0;
        block->z[at] = 0;
    }
}

END_KERNELS
