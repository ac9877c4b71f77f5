// Pruning one row on a GPU: each lane takes one j-atom, and keeps it if any i-atom is in range. See
// packed_row.h. NARROWS says that the radius without LJ may be the shorter.
#pragma once

#include "nbnxm/kernels/packed_row.h"
#include "nbnxm/kernels/team.h"

// About an origin in the cluster, |i - j|^2 = (|i|^2 - 2 i.j) + |j|^2 takes three operations for each i-atom.
// Shrinking the squares outweighs the rounding, however wide the cluster is.
#define SHRINK (1 - 2e-6F)

enum { turnsAtOnce = FEW_ROWS ? 3 : 2 };

STRUCT(Surroundings)
{
    Float3 origin; ///< the first i-atom
    Float4 iTerms[CLUSTER_SIZE];
    GLOBAL const Float4* positions;
    GLOBAL const Float4* shifts;
};

FUNCTION Surroundings surroundingsOf(int cluster, GLOBAL const Float4* positions, GLOBAL const Float4* shifts)
{
    Surroundings s;
    const int firstSlot = cluster * CLUSTER_SIZE;
    s.origin = xyz(positions[firstSlot]);
    UNROLL
    for (int i = 1; i < CLUSTER_SIZE; ++i) {
        const Float3 x = xyz(positions[firstSlot + i]) - s.origin;
        s.iTerms[i] = withW(-2.0F * x, SHRINK * dot(x, x));
    }
    s.positions = positions;
    s.shifts = shifts;
    return s;
}

/// Adds to the squared distances of the i-atoms from `first` on, which is not the first of all.
FUNCTION void pushAway(Surroundings* s, int first, float more)
{
    UNROLL
    for (int i = 1; i < CLUSTER_SIZE; ++i)
        s->iTerms[i].w += i >= first ? more : 0;
}

/// To the nearest i-atom.
FUNCTION float squaredDistanceOf(const Surroundings* s, UInt entry, Float4 position)
{
    const Float3 x = xyz(position) + xyz(s->shifts[shiftOf(entry)]) - s->origin;
    float nearest = 0;
    UNROLL
    for (int i = 1; i < CLUSTER_SIZE; ++i)
        nearest =
            fmin(nearest, mulAdd(s->iTerms[i].z, x.z,
                                 mulAdd(s->iTerms[i].y, x.y, mulAdd(s->iTerms[i].x, x.x, s->iTerms[i].w))));
    return mulAdd(SHRINK, mulAdd(x.z, x.z, mulAdd(x.x, x.x, x.y * x.y)), nearest);
}

/// True too for a position that is not a number, which the force kernel will report.
FUNCTION int isWithin(float distance2, float radius)
{
    return !(distance2 >= radius * radius);
}

/// Appends to the `end` j-atoms in `packed` the candidates that are near, and returns the new end.
FUNCTION int keepNear(const Surroundings* around, float radius, GLOBAL const UInt* candidates, int count,
                      GLOBAL UInt* packed, int end, int lane, LOCAL int* scratch)
{
    // A lane takes several at once, so that it waits for their positions together.
    GLOBAL const UInt* from = candidates + lane;
    GLOBAL UInt* to = packed + end;
    UInt next[turnsAtOnce];
    UNROLL
    for (int turn = 0, at = 0; turn < turnsAtOnce; ++turn, at += LANES)
        next[turn] = lane < count - at ? readOnce(from + at) : 0;
    const int stride = turnsAtOnce * LANES;
    NO_UNROLL
    for (int left = count; left > 0; left -= stride) {
        UInt entries[turnsAtOnce];
        Float4 positions[turnsAtOnce];
        from += stride;
        UNROLL
        for (int turn = 0, at = 0; turn < turnsAtOnce; ++turn, at += LANES) {
            entries[turn] = next[turn];
            positions[turn] = around->positions[slotOf(entries[turn])];
            if (lane < left - (stride + at)) next[turn] = readOnce(from + at);
        }
        UNROLL
        for (int turn = 0; turn < turnsAtOnce; ++turn) {
            const int kept = isWithin(squaredDistanceOf(around, entries[turn], positions[turn]), radius) &
                             (lane < left - turn * LANES);
            const Votes votes = countVotes(lane, scratch, kept);
            if (kept) writeOnce(to + (UInt)votes.below, entries[turn]);
            to += (UInt)votes.all;
        }
    }
    syncLanes();
    return (int)(to - packed);
}

/// Returns the `row` with its new counts, which it also stores.
FUNCTION Row pruneRow(int cluster, Row row, PackedRow own, PruningRadii radii, int fillerSlot,
                      GLOBAL const Float4* positions, GLOBAL const Float4* shifts, GLOBAL const UInt* entries,
                      GLOBAL Row* rows, GLOBAL UInt* packedEntries, int lane, LOCAL int* scratch)
{
    Surroundings around = surroundingsOf(cluster, positions, shifts);

    GLOBAL const UInt* masked = entries + row.entryBegin + row.maskedCount;
    GLOBAL const UInt* candidates = masked + row.maskedCount;
    GLOBAL UInt* packed = packedEntries + own.begin;
    NO_UNROLL
    for (int n = lane; n < row.maskedCount; n += LANES)
        packed[n] = masked[n];
    const float handicap =
        row.ljAtoms > 0 ? radii.withLj * radii.withLj - radii.withoutLj * radii.withoutLj : 0;
    if (NARROWS) pushAway(&around, row.ljAtoms, handicap);
    const int ljEnd = keepNear(&around, row.ljAtoms > 0 ? radii.withLj : radii.withoutLj, candidates,
                               own.candidatesWithLj, packed, row.maskedCount, lane, scratch);
    if (NARROWS) pushAway(&around, row.ljAtoms, -handicap);
    int end = keepNear(&around, radii.withoutLj, candidates + row.ljRoom, own.candidatesWithoutLj, packed,
                       ljEnd, lane, scratch);
    if (NARROWS)
        end = keepNear(&around, radii.withoutLj, candidates + own.firstFar,
                       radii.withoutLj < radii.withLj ? 0 : own.farCandidates, packed, end, lane, scratch);
    if (lane < (-end & (LANES - 1))) packed[end + lane] = makeEntry(fillerSlot, centralShift);
    row.withLjCount = ljEnd - row.maskedCount;
    row.withoutLjCount = end - ljEnd;
    if (lane == 0) {
        rows[cluster].withLjCount = row.withLjCount;
        rows[cluster].withoutLjCount = row.withoutLjCount;
    }
    return row;
}
