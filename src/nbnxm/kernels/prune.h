// Pruning on a GPU: each lane takes one j-atom of a cluster pair, and keeps it if any i-atom is in range.
#pragma once

#include "nbnxm/kernels/list_layout.h"
#include "nbnxm/kernels/team.h"

TEAM_KERNEL(32 / TEAMS)
void prunePairs(float radius2, GLOBAL const Float4* RESTRICT positions, GLOBAL const Float4* RESTRICT shifts,
                GLOBAL const ClusterPair* RESTRICT clusterPairs, GLOBAL Row* RESTRICT rows,
                GLOBAL UInt* RESTRICT entries)
{
    SHARED int scratch[LANES];
    const int lane = placeInGroup() % LANES, cluster = sameInTeam(threadNumber() / LANES);
    const Row row = rows[cluster];

    // About an origin in the cluster, |i - j|^2 = (|i|^2 - 2 i.j) + |j|^2 takes three operations for each
    // i-atom. Shrinking the squares outweighs the rounding, however wide the cluster is.
    const float shrink = 1 - 2e-6F;
    const Float3 origin = xyz(positions[cluster * CLUSTER_SIZE]);
    Float4 iTerms[CLUSTER_SIZE];
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i) {
        const Float3 x = xyz(positions[cluster * CLUSTER_SIZE + i]) - origin;
        iTerms[i] = withW(-2.0F * x, shrink * dot(x, x));
    }

    // A ClusterPair is read as one word, to make it one load.
    GLOBAL const Int64* pairs = (GLOBAL const Int64*)(clusterPairs + row.pairBegin);
    GLOBAL UInt* withLj = entries + row.entryBegin + 2 * row.maskedCount;
    const int member = lane % CLUSTER_SIZE, pairsAtOnce = LANES / CLUSTER_SIZE;
    int withLjEnd = 0, withoutLjEnd = row.ljRoom;
    int at = lane / CLUSTER_SIZE;
    Int64 next = at < row.pairCount ? pairs[at] : 0;
    for (int first = 0; first < row.pairCount; first += pairsAtOnce) {
        const UInt entry = (UInt)next + member, choices = (UInt)(next >> 32) >> member;
        at += pairsAtOnce;
        next = at < row.pairCount ? pairs[at] : 0;

        const Float3 x = xyz(positions[slotOf(entry)]) + xyz(shifts[shiftOf(entry)]) - origin;
        float nearest = 0; // the i-atom at the origin
        UNROLL
        for (int i = 1; i < CLUSTER_SIZE; ++i)
            nearest = fmin(nearest, iTerms[i].w + iTerms[i].x * x.x + iTerms[i].y * x.y + iTerms[i].z * x.z);
        // Written so that a position that is not a number is kept, for the force kernel to report.
        const UInt kept = nearest + shrink * dot(x, x) >= radius2 ? 0 : choices;

        const int hasLj = (int)(kept & 1), hasNone = (int)(kept & 1 << 8);
        const Votes lj = countVotes(lane, scratch, hasLj), none = countVotes(lane, scratch, hasNone);
        if (hasLj | hasNone) withLj[hasLj ? withLjEnd + lj.below : withoutLjEnd + none.below] = entry;
        withLjEnd += lj.all;
        withoutLjEnd += none.all;
    }
    syncLanes();
    if (lane == 0) {
        rows[cluster].withLjCount = withLjEnd;
        rows[cluster].withoutLjCount = withoutLjEnd - row.ljRoom;
    }
}
