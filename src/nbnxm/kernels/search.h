// Builds the outer list, and the masked part of the inner one.
//
// Rows claim their memory with an atomic add, so where a row lies varies from run to run. What it
// holds, and in which order, does not.
#pragma once

#include "nbnxm/kernels/grid.h"
#include "nbnxm/kernels/list_layout.h"

BEGIN_KERNELS

/// What the lists need, or have room for.
STRUCT(ListSizes)
{
    Int64 clusterPairs, entries;
};

/// How far to search, and for which clusters.
STRUCT(Scope)
{
    float radius;   ///< nm
    float stray;    ///< nm; no home atom is further out of the grid's window
    int firstGuest; ///< a cluster
};

/// The distance from an interval to one of n cells in a row, the outermost of which hold the strays.
FUNCTION float gapToCell(float low, float high, int cell, int n, float width, float stray)
{
    return gap(low, high, cell == 0 ? -stray : (float)cell * width,
               (float)(cell + 1) * width + (cell == n - 1 ? stray : 0.0F));
}

/// Of two clusters, the one whose centre has the lower x lists the other, so rows are about equally long.
/// From the other's side every term below has exactly the opposite sign, so only one of them does.
FUNCTION int ownsPair(int i, ClusterBounds iBounds, int j, ClusterBounds jBounds, int shift, float shiftX)
{
    const float lead = ((jBounds.low.x + jBounds.high.x) - (iBounds.low.x + iBounds.high.x)) + 2 * shiftX;
    const int winsTie = j == i ? shift >= centralShift : j > i;
    return (int)(lead > 0) | ((int)(lead == 0) & winsTie);
}

/// Counts into `row` the clusters that cluster i pairs with, and their atoms. If `keep`, it also writes
/// them to `pairs`. They come in ascending order of `firstEntry`.
FUNCTION Row visitNeighbours(Row row, int i, Scope scope, Grid grid, PeriodicBox box,
                             GLOBAL const Float4* shifts, GLOBAL const ShiftSet* guestShifts,
                             GLOBAL const int* columnStarts, GLOBAL const int* cellStarts,
                             GLOBAL const ClusterBounds* bounds, int keep, GLOBAL ClusterPair* pairs)
{
    const ClusterBounds own = bounds[i];
    const int isGuest = (int)(i >= scope.firstGuest);
    // Rounding can leave an atom just outside the cell that it was counted in.
    const float slack = 1e-5F * (box.a.x + box.b.y + box.c.z);
    const float reach = scope.radius + slack, stray = scope.stray;
    const Window window = windowOf(grid, box);
    const Float3 size = window.size, perSize = window.inverseSize;
    const float width = size.x / (float)grid.nx, depth = size.y / (float)grid.ny;

    for (int shift = 0; shift < shiftCount; ++shift) {
        const Float3 offset = xyz(shifts[shift]);
        const Float3 ownLow = xyz(own.low) - offset, ownHigh = xyz(own.high) - offset;
        const Float3 low = ownLow - window.origin, high = ownHigh - window.origin;
        if (gap(low.z, high.z, 0, size.z) > reach + stray || gap(low.y, high.y, 0, size.y) > reach + stray) {
            shift += shiftsAlongA - 1; // the next few differ in x alone
            continue;
        }
        const float fromX = isGuest ? low.x - reach : 0.5F * (low.x + high.x) - slack;
        if (fromX > size.x + stray || high.x + reach < -stray) continue;
        if (isGuest && (guestShifts[i - scope.firstGuest].words[shift / 32] >> shift % 32 & 1) == 0) continue;

        const int lastX = cellAt((high.x + reach) * perSize.x, grid.nx);
        const int firstY = cellAt((low.y - reach) * perSize.y, grid.ny),
                  lastY = cellAt((high.y + reach) * perSize.y, grid.ny);
        for (int x = cellAt(fromX * perSize.x, grid.nx); x <= lastX; ++x) {
            const float toX = gapToCell(low.x, high.x, x, grid.nx, width, stray);
            for (int y = firstY; y <= lastY; ++y) {
                const float toY = gapToCell(low.y, high.y, y, grid.ny, depth, stray);
                const float spare2 = reach * reach - toX * toX - toY * toY;
                if (spare2 < 0) continue;
                const int column = x * grid.ny + y;
                GLOBAL const int* starts = cellStarts + firstCellOf(grid, column);
                const int begin = starts[cellAt((low.z - sqrt(spare2)) * perSize.z, grid.nz)];
                const int end = starts[cellAt((high.z + sqrt(spare2)) * perSize.z, grid.nz) + 1];
                if (begin == end) continue;

                const int last = clusterOf(grid.clusterSize, columnStarts[column] + end - 1);
                for (int j = clusterOf(grid.clusterSize, columnStarts[column] + begin); j <= last; ++j) {
                    const ClusterBounds other = bounds[j];
                    const Float3 apart = gapBetween(ownLow, ownHigh, xyz(other.low), xyz(other.high));
                    // Free of branches, so that a GPU has several of these loads in flight.
                    const int listed = (int)(dot(apart, apart) < reach * reach) &
                                       (isGuest | ownsPair(i, own, j, other, shift, offset.x));
                    const int withLj = listed * (int)other.low.w, all = listed * (int)other.high.w;
                    if (keep & listed) {
                        const ClusterPair pair = {makeEntry(j * grid.clusterSize, shift),
                                                  (unsigned char)((1 << withLj) - 1),
                                                  (unsigned char)((1 << all) - (1 << withLj)), 0, 0};
                        pairs[row.pairBegin + row.pairCount] = pair;
                    }
                    row.pairCount += listed;
                    row.withLjCount += withLj;
                    row.withoutLjCount += all - withLj;
                }
            }
        }
    }
    return row;
}

/// A row that finds no room stays empty; the host then grows the list and searches again.
KERNEL void findClusterPairs(Items items, Scope scope, Grid grid, ListSizes room,
                             GLOBAL const PeriodicBox* RESTRICT periodicBox,
                             GLOBAL const Float4* RESTRICT shifts,
                             GLOBAL const ShiftSet* RESTRICT guestShifts,
                             GLOBAL const int* RESTRICT columnStarts, GLOBAL const int* RESTRICT cellStarts,
                             GLOBAL const ClusterBounds* RESTRICT bounds, GLOBAL ListSizes* needed,
                             GLOBAL Row* RESTRICT rows, GLOBAL ClusterPair* RESTRICT pairs)
{
    const PeriodicBox box = *periodicBox;
    FOR_EACH_ITEM (i) {
        Row row = {0, 0, 0, 0, 0, (int)bounds[i].low.w, 0, 0};
        if (bounds[i].high.w > 0) {
            const int count = visitNeighbours(row, i, scope, grid, box, shifts, guestShifts, columnStarts,
                                              cellStarts, bounds, 0, pairs)
                                  .pairCount;
            row.pairBegin = atomicAddInt64(&needed->clusterPairs, count);
            if (row.pairBegin + count <= room.clusterPairs)
                row = visitNeighbours(row, i, scope, grid, box, shifts, guestShifts, columnStarts, cellStarts,
                                      bounds, 1, pairs);
            else
                row.pairBegin = 0;
        }
        rows[i] = row;
    }
}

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

/// Each i-atom marks the j-atoms that need a mask for its sake: itself, and those that it excludes.
KERNEL void markExclusions(Items items, int clusterSize, GLOBAL const int* RESTRICT atomInSlot,
                           GLOBAL const int* RESTRICT slotOfAtom, GLOBAL const int* RESTRICT exclusionStarts,
                           GLOBAL const int* RESTRICT excluded, GLOBAL Row* rows,
                           GLOBAL ClusterPair* clusterPairs)
{
    FOR_EACH_ITEM (slot) {
        const int atom = atomInSlot[slot], cluster = clusterOf(clusterSize, slot),
                  pairCount = rows[cluster].pairCount;
        if (atom < 0 || pairCount == 0) continue;
        GLOBAL ClusterPair* pairs = clusterPairs + rows[cluster].pairBegin;
        markImages(rows + cluster, pairs, pairCount, clusterSize, slot);
        for (int e = exclusionStarts[atom]; e < exclusionStarts[atom + 1]; ++e) {
            const int partner = slotOfAtom[excluded[e]];
            if (partner >= 0 && clusterOf(clusterSize, partner) != cluster)
                markImages(rows + cluster, pairs, pairCount, clusterSize, partner);
        }
    }
}

/// Gives each row its part of the inner list, and moves the marked j-atoms there, out of pruning's way.
KERNEL void listMaskedAtoms(Items items, ListSizes room, GLOBAL ListSizes* needed, GLOBAL Row* RESTRICT rows,
                            GLOBAL ClusterPair* RESTRICT clusterPairs, GLOBAL UInt* RESTRICT entries)
{
    FOR_EACH_ITEM (i) {
        Row row = rows[i];
        if (row.pairCount == 0) continue;
        const int size = 2 * row.maskedCount + (ON_HOST ? 0 : row.withLjCount + row.withoutLjCount);
        row.entryBegin = atomicAddInt64(&needed->entries, size);
        if (row.entryBegin + size > room.entries) continue;
        row.ljRoom = row.withLjCount;
        row.withLjCount = row.withoutLjCount = 0;
        rows[i] = row;

        GLOBAL UInt* masked = entries + row.entryBegin + row.maskedCount;
        GLOBAL ClusterPair* pair = clusterPairs + row.pairBegin;
        for (int n = 0; n < row.maskedCount; ++pair) {
            if (pair->masked == 0) continue;
            pair->withLj &= ~pair->masked;
            pair->withoutLj &= ~pair->masked;
            for (UInt atoms = pair->masked; atoms != 0; atoms &= atoms - 1)
                masked[n++] = pair->firstEntry + countBits(~atoms & (atoms - 1));
        }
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
            // Within the cluster itself, a pair is counted from its later atom only.
            const UInt entry = masks[row.maskedCount + n],
                       within = entry - makeEntry(firstSlot, centralShift);
            const UInt counted = (1U << min(within, (UInt)clusterSize)) - 1;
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
