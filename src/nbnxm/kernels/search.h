// The steps of the search on a GPU that work atom by atom, between and after those of team_search.h.
#pragma once

#include "gpu_utils/kernels/status.h"
#include "nbnxm/kernels/neighbourhood.h"

BEGIN_KERNELS

/// The first pair from `begin` on whose `firstEntry` is not below `entry`.
FUNCTION int lowerBound(GLOBAL const ClusterPair* pairs, int begin, int end, UInt entry)
{
    while (begin < end) {
        const int middle = (begin + end) / 2;
        const int below = (int)(pairs[middle].firstEntry < entry);
        begin = below ? middle + 1 : begin;
        end = below ? end : middle;
    }
    return begin;
}

/// Marks a j-atom as masked in every image of it that the row holds, and keeps the row's counts.
FUNCTION void markImages(GLOBAL Row* row, GLOBAL ClusterPair* pairs, int pairCount, int clusterSize, int slot)
{
    const int lastShift = shiftOf(pairs[pairCount - 1].firstEntry), bit = 1 << (slot & (clusterSize - 1));
    for (int at = 0;;) {
        const int shift = shiftOf(pairs[at].firstEntry);
        const UInt wanted = makeEntry(slot & -clusterSize, shift);
        at = lowerBound(pairs, at, pairCount, wanted);
        if (at < pairCount && pairs[at].firstEntry == wanted) {
            // The three sets, as one little-endian word.
            const int sets = atomicOrInt((GLOBAL int*)(pairs + at) + 1, bit << 16);
            if ((sets & bit << 16) == 0) {
                atomicAddInt(&row->maskedCount, 1);
                atomicAddInt(sets & bit ? &row->withLjCount : &row->withoutLjCount, -1);
            }
        }
        if (shift == lastShift) return;
        at = lowerBound(pairs, at, pairCount, makeEntry(0, shift + 1));
    }
}

/// Each i-atom marks the j-atoms that need a mask for its sake: itself, and those that it excludes. Each
/// slot has `shareCount` items, `slotCount` apart, which take those in turns.
KERNEL void markExclusions(Items items, int slotCount, int shareCount, int clusterSize,
                           GLOBAL const int* RESTRICT atomInSlot, GLOBAL const int* RESTRICT slotOfAtom,
                           GLOBAL const int* RESTRICT exclusionStarts, GLOBAL const int* RESTRICT excluded,
                           GLOBAL Row* rows, GLOBAL ClusterPair* clusterPairs)
{
    FOR_EACH_ITEM (item) {
        const int slot = item % slotCount, share = item / slotCount;
        const int atom = atomInSlot[slot], cluster = clusterOf(clusterSize, slot),
                  pairCount = rows[cluster].pairCount;
        if (atom < 0 || pairCount == 0) continue;
        GLOBAL ClusterPair* pairs = clusterPairs + rows[cluster].pairBegin;
        const int end = exclusionStarts[atom + 1];
        for (int e = exclusionStarts[atom] + share; e <= end; e += shareCount) {
            const int partner = e == end ? slot : slotOfAtom[excluded[e]];
            if (e == end || (partner >= 0 && clusterOf(clusterSize, partner) != cluster))
                markImages(rows + cluster, pairs, pairCount, clusterSize, partner);
        }
    }
}

/// For a search that the host does not wait for. A list that lacks room is emptied, as its rows are not fit
/// to use.
KERNEL void checkRoom(Items items, ListSizes room, GLOBAL const ListSizes* RESTRICT needed,
                      GLOBAL Row* RESTRICT rows, GLOBAL Status* status)
{
    if (needed->clusterPairs <= room.clusterPairs && needed->entries <= room.entries) return;
    const Row empty = {0, 0, 0, 0, 0, 0, 0, 0};
    FOR_EACH_ITEM (cluster) {
        rows[cluster] = empty;
        raiseFault(status, fullListFault, noAtom);
    }
}

/// The slots of a cluster share out the masks of its row.
KERNEL void writeMasks(Items items, int clusterSize, GLOBAL const int* RESTRICT atomInSlot,
                       GLOBAL const int* RESTRICT slotOfAtom, GLOBAL const int* RESTRICT exclusionStarts,
                       GLOBAL const int* RESTRICT excluded, GLOBAL const Row* RESTRICT rows,
                       GLOBAL UInt* RESTRICT entries)
{
    FOR_EACH_ITEM (slot) {
        const Row row = rows[clusterOf(clusterSize, slot)];
        const int firstSlot = slot & -clusterSize;
        GLOBAL UInt* masks = entries + row.entryBegin;
        for (int n = slot - firstSlot; n < row.maskedCount; n += clusterSize) {
            const UInt entry = masks[row.maskedCount + n];
            const UInt counted = countedAtoms(entry, firstSlot, clusterSize);
            UInt interacting = counted;
            const int atom = atomInSlot[slotOf(entry)];
            for (int e = exclusionStarts[atom]; e < exclusionStarts[atom + 1]; ++e) {
                const UInt partner = (UInt)(slotOfAtom[excluded[e]] - firstSlot);
                if (partner < (UInt)clusterSize) interacting &= ~(1U << partner);
            }
            masks[n] = counted << countedBit | interacting;
        }
    }
}

END_KERNELS
