// The two stages of pruning on a GPU. See packed_row.h.
#pragma once

#include "gpu_utils/kernels/status.h"
#include "nbnxm/kernels/prune_row.h"

/// Also claims each row's part of the packed list, which the host then makes `packedSize` long. Unless `room`
/// is negative the host does not look: a row that finds none is then emptied, and raises `fullListFault`.
TEAM_KERNEL(32 / TEAMS)
void unfoldClusterPairs(int firstRow, PruningRadii radii, Int64 room, GLOBAL const Float4* RESTRICT positions,
                        GLOBAL const Float4* RESTRICT shifts, GLOBAL Row* RESTRICT rows,
                        GLOBAL const ClusterPair* RESTRICT clusterPairs, GLOBAL UInt* RESTRICT entries,
                        GLOBAL PackedRow* RESTRICT packedRows, GLOBAL Int64* packedSize,
                        GLOBAL Status* status)
{
    SHARED int scratch[LANES];
    const int lane = placeInGroup() % LANES, cluster = firstRow + sameInTeam(threadNumber() / LANES);
    const Row row = rows[cluster];
    const Surroundings around = surroundingsOf(cluster, positions, shifts);

    // A ClusterPair is read as one word, to make it one load.
    GLOBAL const Int64* pairs = (GLOBAL const Int64*)(clusterPairs + row.pairBegin);
    GLOBAL UInt* candidates = entries + (row.entryBegin + row.maskedCount + row.maskedCount);
    const int member = lane % CLUSTER_SIZE, pairsAtOnce = LANES / CLUSTER_SIZE,
              last = row.ljRoom + row.withoutLjCount - 1;
    int withLj = 0, withoutLj = 0, far = 0;
    int at = lane / CLUSTER_SIZE;
    Int64 next = at < row.pairCount ? pairs[at] : 0;
    for (int first = 0; first < row.pairCount; first += pairsAtOnce) {
        const UInt entry = (UInt)next + member, choices = (UInt)(next >> 32) >> member;
        at += pairsAtOnce;
        next = at < row.pairCount ? pairs[at] : 0;

        const float distance2 = squaredDistanceOf(&around, entry, positions[slotOf(entry)]);
        const UInt kept = isWithin(distance2, radii.withLj) ? choices : 0;
        const int hasLj = (int)(kept & 1), hasNone = (int)(kept >> 8 & 1);
        const int isFar = NARROWS && hasNone && !isWithin(distance2, radii.withoutLj);
        const Votes lj = countVotes(lane, scratch, hasLj), none = countVotes(lane, scratch, hasNone & !isFar);
        int place = hasLj ? withLj + lj.below : row.ljRoom + withoutLj + none.below;
        if (NARROWS) {
            const Votes others = countVotes(lane, scratch, isFar);
            place = isFar ? last - far - others.below : place;
            far += others.all;
        }
        if (hasLj | hasNone) candidates[place] = entry;
        withLj += lj.all;
        withoutLj += none.all;
    }
    syncLanes();
    if (lane == 0) {
        const int size = (row.maskedCount + withLj + withoutLj + far + LANES - 1) / LANES * LANES;
        const PackedRow packed = {atomicAddInt64(packedSize, size), withLj, withoutLj, far, last + 1 - far},
                        none = {0, 0, 0, 0, 0};
        const int fits = room < 0 || packed.begin + size <= room;
        packedRows[cluster] = fits ? packed : none;
        if (!fits) {
            rows[cluster].maskedCount = 0;
            raiseFault(status, fullListFault, noAtom);
        }
    }
}

TEAM_KERNEL(32 / TEAMS)
void prunePairs(int firstRow, PruningRadii radii, int fillerSlot, GLOBAL const int* RESTRICT isDue,
                GLOBAL const Float4* RESTRICT positions, GLOBAL const Float4* RESTRICT shifts,
                GLOBAL const UInt* RESTRICT entries, GLOBAL const PackedRow* RESTRICT packedRows,
                GLOBAL Row* RESTRICT rows, GLOBAL UInt* RESTRICT packedEntries)
{
    SHARED int scratch[LANES];
    if (*isDue == 0) return;
    const int lane = placeInGroup() % LANES, cluster = firstRow + sameInTeam(threadNumber() / LANES);
    pruneRow(cluster, rows[cluster], packedRows[cluster], radii, fillerSlot, positions, shifts, entries, rows,
             packedEntries, lane, scratch);
}
