// The fixed-point sums of the forces on a GPU. See FORCE_SCALE in list_layout.h.
#pragma once

#include "gpu_utils/kernels/fixed_sums.h"
#include "gpu_utils/kernels/status.h"
#include "nbnxm/kernels/halo_mail.h"

BEGIN_KERNELS

enum { slotsInBlock = 32 };
enum { hasLargeForce = 1, hasFaultyForce = 2, checksumUnit = 4 };

/// The 32-bit sums of consecutive slots. Atomic adds are what limits the pair kernel, so x and y share one.
STRUCT(SumBlock)
{
    Int64 xy[slotsInBlock]; ///< x + 2^32 y
    int z[slotsInBlock];
    int marks[slotsInBlock]; ///< the two flags, below the checksum
};

FUNCTION void addSmallForce(GLOBAL SumBlock* small, int slot, int x, int y, int z, int isChecked)
{
    // As indices into the whole buffer, the addresses take half as many instructions.
    const int first = slot & -slotsInBlock, word = slot + 3 * first;
    const int zAt = 2 * slotsInBlock, marksAt = 3 * slotsInBlock;
    atomicAddInt64((GLOBAL Int64*)small + (slot + first), x + y * ((Int64)1 << 32));
    atomicAddInt((GLOBAL int*)small + word + zAt, z);
    if (!isChecked) return;
    const int checksum = roundToInt(CHECKSUM_OF((float)x, (float)y, (float)z));
    if (checksum != 0) atomicAddInt((GLOBAL int*)small + word + marksAt, checksumUnit * checksum);
}

FUNCTION void addLargeForce(GLOBAL SumBlock* small, GLOBAL Int64* large, int slot, FixedForce force)
{
    atomicOrInt(small[(UInt)slot / slotsInBlock].marks + (UInt)slot % slotsInBlock,
                force.x == FAULTY_SUM ? hasFaultyForce : hasLargeForce);
    const int first = 3 * slot;
    atomicAddInt64(large + first, force.x);
    atomicAddInt64(large + first + 1, force.y);
    atomicAddInt64(large + first + 2, force.z);
}

/// In kJ/mol/nm.
FUNCTION void addForce(GLOBAL SumBlock* small, GLOBAL Int64* large, int slot, Float3 force, int isChecked)
{
    const float size = fabs(force.x) + fabs(force.y) + fabs(force.z);
    const Float3 fixed = FORCE_SCALE * force;
    if (size < SMALL_FORCE) {
        if (size != 0)
            addSmallForce(small, slot, roundToInt(fixed.x), roundToInt(fixed.y), roundToInt(fixed.z),
                          isChecked);
        return;
    }
    addLargeForce(small, large, slot, toFixedForce(fixed));
}

FUNCTION void addFixedForce(GLOBAL SumBlock* small, GLOBAL Int64* large, int slot, FixedForce force,
                            int isChecked)
{
    const Int64 limit = (Int64)(SMALL_FORCE * FORCE_SCALE);
    if (((force.x + limit) | (force.y + limit) | (force.z + limit)) & -(2 * limit))
        addLargeForce(small, large, slot, force);
    else if ((force.x | force.y | force.z) != 0)
        addSmallForce(small, slot, (int)force.x, (int)force.y, (int)force.z, isChecked);
}

FUNCTION FixedForce readSum(GLOBAL const SumBlock* small, GLOBAL const Int64* large, int slot, int isChecked)
{
    GLOBAL const SumBlock* block = small + slot / slotsInBlock;
    const int at = slot % slotsInBlock, marks = block->marks[at], flags = marks & (checksumUnit - 1);
    const Int64 xy = block->xy[at];
    const int x = (int)xy, y = (int)((xy - x) >> 32), z = block->z[at];
    FixedForce sum = {x, y, z};
    if (flags != 0) {
        const int first = 3 * slot;
        sum.x += large[first];
        sum.y += large[first + 1];
        sum.z += large[first + 2];
    }
    if (hasOverflowed(x, y, z, isChecked, (marks - flags) / checksumUnit) || (flags & hasFaultyForce))
        sum.x = FAULTY_SUM;
    return sum;
}

/// Call it only once the sum has been used: a store to a line that is still being loaded halves the speed.
FUNCTION void clearSum(GLOBAL SumBlock* small, GLOBAL Int64* large, int slot)
{
    GLOBAL SumBlock* block = small + slot / slotsInBlock;
    const int at = slot % slotsInBlock, marks = block->marks[at], first = 3 * slot;
    if (marks & (checksumUnit - 1)) large[first] = large[first + 1] = large[first + 2] = 0;
    if (marks != 0) block->marks[at] = 0;
    block->xy[at] = 0;
    block->z[at] = 0;
}

/// Also clears them. See halo_mail.h for this and the next.
KERNEL void sendHaloSums(Items items, int clusterSize, int isChecked, GLOBAL const int* RESTRICT clusters,
                         GLOBAL int* RESTRICT uses, GLOBAL const Row* RESTRICT rows,
                         GLOBAL SumBlock* RESTRICT small, GLOBAL Int64* RESTRICT large,
                         GLOBAL const Routing* RESTRICT routing, GLOBAL void* mail)
{
    FOR_EACH_ITEM (item) {
        if (item >= routing->sendCount) continue;
        const int slot = slotOfItem(item, clusterSize, clusters);
        if (!announceUse(item, clusterSize, rows[clusters[item / clusterSize]], uses, routing, mail))
            continue;
        *OUTGOING(FixedForce, item) = readSum(small, large, slot, isChecked);
        clearSum(small, large, slot);
    }
}

/// Adds the forces that these clusters met in other ranks' halos.
KERNEL void addReturnedSums(Items items, int clusterSize, int isChecked, GLOBAL const int* RESTRICT clusters,
                            GLOBAL int* RESTRICT uses, GLOBAL const Routing* RESTRICT routing,
                            GLOBAL const void* mail, GLOBAL SumBlock* small, GLOBAL Int64* large)
{
    GLOBAL const FixedForce* RESTRICT arrived = INBOX(FixedForce);
    FOR_EACH_ITEM (item)
        if (item < routing->receiveCount && learnUse(item, clusterSize, arrived, uses))
            addFixedForce(small, large, slotOfItem(item, clusterSize, clusters), arrived[item], isChecked);
}

FUNCTION Float3 takeForceSum(GLOBAL ForceSum* sums, int atom, int atomCount)
{
    GLOBAL ForceSum* own = sums + scatteredPlace(atom, atomCount);
    const ForceSum sum = *own, zero = {0, 0, 0};
    if ((sum.x | sum.y | sum.z) != 0) *own = zero;
    return forceOfSum(sum);
}

/// A reproducible run adds them one by one, in the order in which their providers would.
FUNCTION Float4 wholeForce(Float3 pairs, Float4 mesh, Float4 bonded, Float3 perturbed)
{
#ifdef REPRODUCIBLE
    return withW(pairs + xyz(bonded) + perturbed + xyz(mesh), 0);
#else
    return withW(pairs + (xyz(bonded) + perturbed) + xyz(mesh), 0);
#endif
}

/// Writes every atom's force, and clears the sums. There is an item for each home slot and each atom. The
/// first `besideCount` atoms also get their forces in `beside`, and if it `hasBySlot` each slot gets its own.
/// If it `hasSums`, those are added and cleared too.
KERNEL void collectPairForces(Items items, int slotCount, int atomCount, int isChecked, int besideCount,
                              GLOBAL const Float4* RESTRICT beside, int hasBySlot,
                              GLOBAL const Float4* RESTRICT bySlot, int hasSums,
                              GLOBAL ForceSum* RESTRICT sums, GLOBAL const int* RESTRICT atomInSlot,
                              GLOBAL const int* RESTRICT slotOfAtom, GLOBAL SumBlock* RESTRICT small,
                              GLOBAL Int64* RESTRICT large, GLOBAL Float4* RESTRICT forces,
                              GLOBAL int* RESTRICT pruningWasDue, GLOBAL Status* status)
{
    const Float4 none = makeFloat4(0, 0, 0, 0);
    FOR_EACH_ITEM (item) {
        if (item == 0) *pruningWasDue = 0;
        const int ownSlot = item < atomCount ? slotOfAtom[item] : 0;
        if (item < slotCount) {
            const int atom = atomInSlot[item];
            const Float4 ofSlot = hasBySlot ? bySlot[item] : none;
            const FixedForce sum = readSum(small, large, item, isChecked);
            if (atom >= 0) {
                const Float4 ofAtom = atom < besideCount ? beside[atom] : none;
                const Float3 ofSums = hasSums ? takeForceSum(sums, atom, atomCount) : xyz(none);
                const Float3 pairs = (1 / FORCE_SCALE) * makeFloat3((float)sum.x, (float)sum.y, (float)sum.z);
                forces[atom] = wholeForce(pairs, ofSlot, ofAtom, ofSums);
                if (sum.x == FAULTY_SUM) raiseFault(status, forceFault, atom);
            }
            clearSum(small, large, item);
        }
        if (ownSlot >= 0) continue;
        const Float4 other = item < besideCount ? beside[item] : none;
        forces[item] = hasSums ? other + withW(takeForceSum(sums, item, atomCount), 0) : other;
    }
}

END_KERNELS
