// The steps of the search that walk along a row, on a GPU. The lanes of a team share out the shifts, then the
// columns in reach, then their clusters, so that each has work however the three are nested.
//
// Rows claim their memory with an atomic add, so where a row lies varies from run to run. What it holds does
// not: its pairs come in ascending order of `firstEntry`. A row that finds no room stays empty.
//
// Every loop that holds a barrier has one count for the whole team, and none stands in a branch.
#pragma once

#include "nbnxm/kernels/neighbourhood.h"
#include "nbnxm/kernels/team.h"

enum { shiftPlaces = 128 }; ///< a power of two, and a multiple of LANES

STRUCT(SearchMemory)
{
    int columnEnds[shiftPlaces]; ///< the columns of the shifts up to each
    int clusterEnds[LANES];      ///< the clusters of the columns in hand, up to each
    UInt entries[LANES]; ///< of each of those columns, the entry that cluster 0 of the count would have
    int scratch[LANES];
    Int64 begin;
};

/// The first of `count` rising numbers that is above n. `count` is a power of two.
FUNCTION int firstAbove(LOCAL const int* ends, int count, int n)
{
    int at = 0;
    UNROLL
    for (int step = count / 2; step > 0; step /= 2)
        at += ends[at + step - 1] <= n ? step : 0;
    return at;
}

/// Adds `size` to what is `needed`, once for the team, and gives each lane the place that it gets.
FUNCTION Int64 claim(GLOBAL Int64* needed, int size, int lane, LOCAL Int64* place)
{
    if (lane == 0) *place = size > 0 ? atomicAddInt64(needed, size) : 0;
    syncLanes();
    const Int64 begin = *place;
    syncLanes();
    return begin;
}

/// A row is walked twice: to count its pairs, and then, if they find room, to write them.
TEAM_KERNEL(32 / TEAMS)
void findClusterPairs(int firstRow, Scope scope, Grid grid, ListSizes room,
                      GLOBAL const PeriodicBox* RESTRICT periodicBox, GLOBAL const Float4* RESTRICT shifts,
                      GLOBAL const ShiftSet* RESTRICT haloShifts, GLOBAL const int* RESTRICT columnStarts,
                      GLOBAL const int* RESTRICT cellStarts, GLOBAL const ClusterBounds* RESTRICT bounds,
                      GLOBAL ListSizes* needed, GLOBAL Row* RESTRICT rows, GLOBAL ClusterPair* RESTRICT pairs)
{
    SHARED SearchMemory teams[TEAMS];
    const int lane = placeInGroup() % LANES, cluster = firstRow + sameInTeam(threadNumber() / LANES);
    LOCAL SearchMemory* team = teams + cluster % TEAMS;
    const Seeker seeker = makeSeeker(cluster, bounds[cluster], scope, grid, *periodicBox);

    int columnCount = 0;
    NO_UNROLL
    for (int first = 0; first < shiftPlaces; first += LANES) {
        const int shift = first + lane;
        int count = 0;
        if (shift < shiftCount && seeker.bounds.high.w > 0 && mayMeet(&seeker, scope, haloShifts, shift)) {
            const Columns columns = columnsInReach(&seeker, xyz(shifts[shift]));
            count = columns.countX * columns.countY;
        }
        const Votes sums = sumLanes(lane, team->scratch, count);
        team->columnEnds[shift] = columnCount + sums.below + count;
        columnCount += sums.all;
    }
    syncLanes();

    Int64 begin = 0;
    int pairCount = 0, withLj = 0, atoms = 0;
    NO_UNROLL
    for (int writes = 0; writes < 2; ++writes) {
        pairCount = withLj = atoms = 0;
        NO_UNROLL
        for (int firstColumn = 0; firstColumn < columnCount; firstColumn += LANES) {
            Items clusters = {0, 0};
            int columnShift = 0;
            if (firstColumn + lane < columnCount) {
                columnShift = firstAbove(team->columnEnds, shiftPlaces, firstColumn + lane);
                const Float3 offset = xyz(shifts[columnShift]);
                const Columns columns = columnsInReach(&seeker, offset);
                const int n = firstColumn + lane - (columnShift > 0 ? team->columnEnds[columnShift - 1] : 0);
                clusters = clustersInReach(&seeker, offset, columns.firstX + n / columns.countY,
                                           columns.firstY + n % columns.countY, columnStarts, cellStarts);
            }
            const Votes counts = sumLanes(lane, team->scratch, clusters.end - clusters.begin);
            team->clusterEnds[lane] = counts.below + clusters.end - clusters.begin;
            team->entries[lane] =
                makeEntry(clusters.begin * CLUSTER_SIZE, columnShift) - counts.below * CLUSTER_SIZE;
            syncLanes();

            NO_UNROLL
            for (int first = 0; first < counts.all; first += LANES) {
                const int n = min(first + lane, counts.all - 1);
                const UInt entry = team->entries[firstAbove(team->clusterEnds, LANES, n)] + n * CLUSTER_SIZE;
                const int j = slotOf(entry) / CLUSTER_SIZE, shift = shiftOf(entry);
                const ClusterBounds other = bounds[j];
                const int listed =
                    isPartner(&seeker, j, other, shift, xyz(shifts[shift])) & (int)(n == first + lane);
                const Votes votes = countVotes(lane, team->scratch, listed);
                if (listed & writes) pairs[begin + pairCount + votes.below] = pairWith(entry, other);
                pairCount += votes.all;
                withLj += listed * (int)other.low.w;
                atoms += listed * (int)other.high.w;
            }
            syncLanes();
        }
        const Int64 place = claim(&needed->clusterPairs, writes ? 0 : pairCount, lane, &team->begin);
        if (!writes && place + pairCount > room.clusterPairs) columnCount = 0;
        if (!writes && columnCount > 0) begin = place;
    }

    withLj = sumLanes(lane, team->scratch, withLj).all;
    atoms = sumLanes(lane, team->scratch, atoms).all;
    const Row row = {begin, 0, pairCount, 0, 0, (int)seeker.bounds.low.w, withLj, atoms - withLj};
    if (lane == 0) rows[cluster] = row;
}

/// Gives each row its part of the inner list, and moves the marked j-atoms there.
TEAM_KERNEL(32 / TEAMS)
void listMaskedAtoms(int firstRow, ListSizes room, GLOBAL ListSizes* needed, GLOBAL Row* rows,
                     GLOBAL ClusterPair* RESTRICT clusterPairs, GLOBAL UInt* RESTRICT entries)
{
    SHARED int scratch[LANES];
    SHARED Int64 places[TEAMS];
    const int lane = placeInGroup() % LANES, cluster = firstRow + sameInTeam(threadNumber() / LANES);
    Row row = rows[cluster];
    const int size = 2 * row.maskedCount + row.withLjCount + row.withoutLjCount;
    row.entryBegin = claim(&needed->entries, size, lane, places + cluster % TEAMS);
    const int fits = row.entryBegin + size <= room.entries, pairCount = fits ? row.pairCount : 0;

    GLOBAL UInt* masked = entries + row.entryBegin + row.maskedCount;
    NO_UNROLL
    for (int first = 0; first < pairCount; first += LANES) {
        GLOBAL ClusterPair* pair = clusterPairs + row.pairBegin + first + lane;
        const int count = first + lane < pairCount ? countBits(pair->masked) : 0;
        const Votes sums = sumLanes(lane, scratch, count);
        if (count > 0) moveMaskedAtoms(pair, masked + sums.below);
        masked += sums.all;
    }
    syncLanes();
    row.ljRoom = row.withLjCount;
    row.withLjCount = 0;
    if (lane == 0 && fits) rows[cluster] = row;
}
