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

/// A slot's whole sum, which is then cleared.
FUNCTION FixedForce takeSum(GLOBAL SumBlock* small, GLOBAL Int64* large, int slot)
{
    GLOBAL SumBlock* block = small + slot / slotsInBlock;
    const int at = slot % slotsInBlock, marks = block->marks[at];
    const Int64 xy = block->xy[at];
    const int x = (int)xy, y = (int)((xy - x) >> 32), z = block->z[at];
    FixedForce sum = {x, y, z};
    if (marks != 0) {
        const int first = 3 * slot;
        sum.x += large[first];
        sum.y += large[first + 1];
        sum.z += large[first + 2];
        large[first] = large[first + 1] = large[first + 2] = 0;
        block->marks[at] = 0;
    }
    // Only now, as a store to a line that is still being loaded stalls.
    block->xy[at] = 0;
    block->z[at] = 0;
    // A sum that has wrapped around has most likely landed in the outer half of its range.
    if (max(max(x, y), z) > 1 << 30 || min(min(x, y), z) < -(1 << 30) || (marks & hasFaultyForce))
        sum.x = FAULTY_SUM;
    return sum;
}

KERNEL void takeGuestSums(Items items, int firstSlot, GLOBAL SumBlock* RESTRICT small,
                          GLOBAL Int64* RESTRICT large, GLOBAL FixedForce* RESTRICT forces)
{
    FOR_EACH_ITEM (item)
        forces[item] = takeSum(small, large, firstSlot + item);
}

/// Adds the forces that these clusters met as guests. There is an item for each of their slots.
KERNEL void addReturnedSums(Items items, int clusterSize, GLOBAL const int* RESTRICT clusters,
                            GLOBAL const FixedForce* RESTRICT forces, GLOBAL SumBlock* small,
                            GLOBAL Int64* large)
{
    FOR_EACH_ITEM (item) {
        const int slot = clusters[item / clusterSize] * clusterSize + item % clusterSize;
        GLOBAL SumBlock* block = small + slot / slotsInBlock;
        const int at = slot % slotsInBlock, first = 3 * slot;
        const FixedForce sum = forces[item];
        const float size = fabs((float)sum.x) + fabs((float)sum.y) + fabs((float)sum.z);
        if (size == 0) continue;
        if (size < SMALL_FORCE * FORCE_SCALE) {
            atomicAddInt64(block->xy + at, sum.x + sum.y * ((Int64)1 << 32));
            atomicAddInt(block->z + at, (int)sum.z);
            continue;
        }
        atomicOrInt(block->marks + at, sum.x == FAULTY_SUM ? hasFaultyForce : hasLargeForce);
        atomicAddInt64(large + first, sum.x);
        atomicAddInt64(large + first + 1, sum.y);
        atomicAddInt64(large + first + 2, sum.z);
    }
}

/// Writes every atom's force, and clears the sums. There is an item for each home slot and each atom.
KERNEL void collectPairForces(Items items, int slotCount, int atomCount,
                              GLOBAL const int* RESTRICT atomInSlot, GLOBAL const int* RESTRICT slotOfAtom,
                              GLOBAL SumBlock* RESTRICT small, GLOBAL Int64* RESTRICT large,
                              GLOBAL Float4* RESTRICT forces, GLOBAL Status* status)
{
    FOR_EACH_ITEM (item) {
        if (item < atomCount && slotOfAtom[item] < 0) forces[item] = makeFloat4(0, 0, 0, 0);
        if (item >= slotCount) continue;
        const int atom = atomInSlot[item];
        const FixedForce sum = takeSum(small, large, item);
        if (atom < 0) continue;
        forces[atom] = withW((1 / FORCE_SCALE) * makeFloat3((float)sum.x, (float)sum.y, (float)sum.z), 0);
        if (sum.x == FAULTY_SUM) raiseFault(status, forceFault, atom);
    }
}

END_KERNELS
