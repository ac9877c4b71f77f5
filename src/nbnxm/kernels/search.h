// Builds the outer list, and the masked part of the inner one. One item is one row.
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

/// The distance between two intervals.
FUNCTION float gap(float lowA, float highA, float lowB, float highB)
{
    return greater(greater(lowA - highB, lowB - highA), 0.0F);
}

/// Of two clusters, the one whose centre has the lower x lists the other, so rows are about equally long.
/// From the other's side every term below has exactly the opposite sign, so only one of them does.
FUNCTION int ownsPair(int i, ClusterBounds iBounds, int j, ClusterBounds jBounds, int shift, float shiftX)
{
    const float lead = ((jBounds.low.x + jBounds.high.x) - (iBounds.low.x + iBounds.high.x)) + 2 * shiftX;
    if (lead != 0) return (int)(lead > 0);
    return (int)(j == i ? shift >= centralShift : j > i);
}

/// Counts into `row` the clusters that cluster i pairs with, and their atoms. If `keep`, it also writes
/// them to `pairs`. They come in ascending order of `firstEntry`.
FUNCTION Row visitNeighbours(Row row, int i, float radius, Grid grid, PeriodicBox box,
                             GLOBAL const Float4* shifts, GLOBAL const int* columnStarts,
                             GLOBAL const int* cellStarts, GLOBAL const ClusterBounds* bounds, int keep,
                             GLOBAL ClusterPair* pairs)
{
    const ClusterBounds own = bounds[i];
    // Rounding can leave an atom just outside the cell that it was counted in.
    const float slack = 1e-5F * (box.a.x + box.b.y + box.c.z);
    const float reach = radius + slack;
    const float width = box.a.x / (float)grid.nx, depth = box.b.y / (float)grid.ny;

    for (int shift = 0; shift < shiftCount; ++shift) {
        const Float3 offset = xyz(shifts[shift]);
        const Float3 low = xyz(own.low) - offset, high = xyz(own.high) - offset;
        if (gap(low.z, high.z, 0, box.c.z) > reach || gap(low.y, high.y, 0, box.b.y) > reach) {
            shift += shiftsAlongA - 1; // the next few differ in x alone
            continue;
        }
        const float fromX = 0.5F * (low.x + high.x) - slack;
        if (fromX > box.a.x || high.x + reach < 0) continue;

        const int lastX = cellAt((high.x + reach) * box.a.w, grid.nx);
        const int firstY = cellAt((low.y - reach) * box.b.w, grid.ny),
                  lastY = cellAt((high.y + reach) * box.b.w, grid.ny);
        for (int x = cellAt(fromX * box.a.w, grid.nx); x <= lastX; ++x) {
            for (int y = firstY; y <= lastY; ++y) {
                const float toX = gap(low.x, high.x, (float)x * width, (float)(x + 1) * width);
                const float toY = gap(low.y, high.y, (float)y * depth, (float)(y + 1) * depth);
                const float spare2 = reach * reach - toX * toX - toY * toY;
                if (spare2 < 0) continue;
                const int column = x * grid.ny + y;
                GLOBAL const int* starts = cellStarts + firstCellOf(grid, column);
                const int begin = starts[cellAt((low.z - sqrt(spare2)) * box.c.w, grid.nz)];
                const int end = starts[cellAt((high.z + sqrt(spare2)) * box.c.w, grid.nz) + 1];
                if (begin == end) continue;

                const int last = clusterOf(grid.clusterSize, columnStarts[column] + end - 1);
                for (int j = clusterOf(grid.clusterSize, columnStarts[column] + begin); j <= last; ++j) {
                    const ClusterBounds other = bounds[j];
                    const Float3 apart = makeFloat3(gap(low.x, high.x, other.low.x, other.high.x),
                                                    gap(low.y, high.y, other.low.y, other.high.y),
                                                    gap(low.z, high.z, other.low.z, other.high.z));
                    if (((int)(dot(apart, apart) < reach * reach) &
                         ownsPair(i, own, j, other, shift, offset.x)) == 0)
                        continue;
                    const int withLj = (int)other.low.w, all = (int)other.high.w;
                    if (keep) {
                        const ClusterPair pair = {makeEntry(j * grid.clusterSize, shift),
                                                  (unsigned char)((1 << withLj) - 1),
                                                  (unsigned char)((1 << all) - (1 << withLj)), 0, 0};
                        pairs[row.pairBegin + row.pairCount] = pair;
                    }
                    row.pairCount += 1;
                    row.withLjCount += withLj;
                    row.withoutLjCount += all - withLj;
                }
            }
        }
    }
    return row;
}

/// A row that finds no room stays empty; the host then grows the list and searches again.
KERNEL void findClusterPairs(Items items, float radius, Grid grid, ListSizes room,
                             GLOBAL const PeriodicBox* RESTRICT periodicBox,
                             GLOBAL const Float4* RESTRICT shifts, GLOBAL const int* RESTRICT columnStarts,
                             GLOBAL const int* RESTRICT cellStarts,
                             GLOBAL const ClusterBounds* RESTRICT bounds, GLOBAL ListSizes* needed,
                             GLOBAL Row* RESTRICT rows, GLOBAL ClusterPair* RESTRICT pairs)
{
    const PeriodicBox box = *periodicBox;
    FOR_EACH_ITEM (i) {
        Row row = {0, 0, 0, 0, 0, (int)bounds[i].low.w, 0, 0};
        if (bounds[i].high.w > 0) {
            const int count =
                visitNeighbours(row, i, radius, grid, box, shifts, columnStarts, cellStarts, bounds, 0, pairs)
                    .pairCount;
            row.pairBegin = atomicAddInt64(&needed->clusterPairs, count);
            if (row.pairBegin + count <= room.clusterPairs)
                row = visitNeighbours(row, i, radius, grid, box, shifts, columnStarts, cellStarts, bounds, 1,
                                      pairs);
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

/// Takes some j-atoms of a cluster pair away from pruning, to be masked.
FUNCTION Row setAside(Row row, GLOBAL ClusterPair* pair, UInt atoms)
{
    const UInt withLj = pair->withLj & atoms, withoutLj = pair->withoutLj & atoms;
    pair->withLj ^= withLj;
    pair->withoutLj ^= withoutLj;
    pair->masked |= withLj | withoutLj;
    row.withLjCount -= countBits(withLj);
    row.withoutLjCount -= countBits(withoutLj);
    row.maskedCount += countBits(withLj | withoutLj);
    return row;
}

/// Sets aside every image of one j-atom that the row holds.
FUNCTION Row setAsideImages(Row row, GLOBAL ClusterPair* pairs, int clusterSize, int slot)
{
    const int lastShift = shiftOf(pairs[row.pairCount - 1].firstEntry);
    for (int at = 0;;) {
        const int shift = shiftOf(pairs[at].firstEntry);
        const UInt wanted = makeEntry(slot & -clusterSize, shift);
        at = lowerBound(pairs, at, row.pairCount, wanted);
        if (at < row.pairCount && pairs[at].firstEntry == wanted)
            row = setAside(row, pairs + at, 1U << (slot & (clusterSize - 1)));
        if (shift == lastShift) return row;
        at = lowerBound(pairs, at, row.pairCount, makeEntry(0, shift + 1));
    }
}

/// Gives each row its part of the inner list, and starts it with the j-atoms that need a mask: the
/// cluster's own, and those that any of its atoms excludes.
KERNEL void maskExclusions(Items items, int clusterSize, ListSizes room,
                           GLOBAL const int* RESTRICT atomInSlot, GLOBAL const int* RESTRICT slotOfAtom,
                           GLOBAL const int* RESTRICT exclusionStarts, GLOBAL const int* RESTRICT excluded,
                           GLOBAL ListSizes* needed, GLOBAL Row* RESTRICT rows,
                           GLOBAL ClusterPair* RESTRICT clusterPairs, GLOBAL UInt* RESTRICT entries)
{
    FOR_EACH_ITEM (i) {
        Row row = rows[i];
        if (row.pairCount == 0) continue;
        GLOBAL ClusterPair* pairs = clusterPairs + row.pairBegin;
        const int firstSlot = i * clusterSize;
        const UInt itself = makeEntry(firstSlot, centralShift);
        const int self = lowerBound(pairs, 0, row.pairCount, itself);
        if (self < row.pairCount) row = setAside(row, pairs + self, 0xFF);
        for (int slot = firstSlot; slot < firstSlot + clusterSize && atomInSlot[slot] >= 0; ++slot)
            for (int e = exclusionStarts[atomInSlot[slot]]; e < exclusionStarts[atomInSlot[slot] + 1]; ++e)
                row = setAsideImages(row, pairs, clusterSize, slotOfAtom[excluded[e]]);

        const int size = 2 * row.maskedCount + row.withLjCount + row.withoutLjCount;
        row.entryBegin = atomicAddInt64(&needed->entries, size);
        if (row.entryBegin + size > room.entries) continue;
        row.ljRoom = row.withLjCount;
        row.withLjCount = row.withoutLjCount = 0;
        rows[i] = row;

        GLOBAL UInt* masks = entries + row.entryBegin;
        GLOBAL UInt* masked = masks + row.maskedCount;
        for (int at = 0, n = 0; n < row.maskedCount; ++at)
            for (UInt atoms = pairs[at].masked; atoms != 0; atoms &= atoms - 1)
                masked[n++] = pairs[at].firstEntry + countBits(~atoms & (atoms - 1));

        for (int n = 0; n < row.maskedCount; ++n) {
            const UInt within = masked[n] - itself;
            const UInt counted = (1U << (within < (UInt)clusterSize ? within : (UInt)clusterSize)) - 1;
            UInt interacting = counted;
            const int atom = atomInSlot[slotOf(masked[n])];
            for (int e = exclusionStarts[atom]; e < exclusionStarts[atom + 1]; ++e) {
                const UInt partner = (UInt)(slotOfAtom[excluded[e]] - firstSlot);
                if (partner < (UInt)clusterSize) interacting &= ~(1U << partner);
            }
            masks[n] = counted << countedBit | interacting;
        }
    }
}

END_KERNELS
