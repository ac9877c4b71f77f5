// The pair kernel's arithmetic on a reproducible device: each pair is rounded to fixed point by itself, so
// nothing depends on the lane, the row or the rank that meets it. simd/exact_rows.cpp does the same on a CPU.
#pragma once

#include "nbnxm/kernels/fixed_coordinates.h"
#include "nbnxm/kernels/team_memory.h"

STRUCT(LaneSums)
{
    int iForces[CLUSTER_SIZE][3];
    Int64 totals[shiftForceSlot];
    float termSize; ///< of all that went into `totals`
    float unit;     ///< of the coordinates, nm
    float limit;    ///< the least force that the lane does not sum
};

FUNCTION LaneSums startRow(int length, Float4 anyShift)
{
    LaneSums sums;
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i)
        sums.iForces[i][0] = sums.iForces[i][1] = sums.iForces[i][2] = 0;
    UNROLL
    for (int slot = 0; slot < shiftForceSlot; ++slot)
        sums.totals[slot] = 0;
    sums.termSize = 0;
    sums.unit = anyShift.w;
    sums.limit = laneLimit(length / LANES + 1);
    return sums;
}

FUNCTION Float4 shifted(Float4 positionAndCharge, Float4 shift)
{
    return fixedShifted(positionAndCharge, shift);
}

FUNCTION ExactPair meetExactly(const PairConstants* c, LOCAL const TeamMemory* team, const Lane* lane, int i,
                               JAtom j, float unit, int masked, int hasLj)
{
    const Float3 d = fixedSeparation(team->positionsAndCharges[i], j.positionAndCharge);
    const float r2 = exactSquare(d.x, d.y, d.z, unit);
    return exactPair(meetAtom(c, team, lane, i, j, r2, exactInverseSqrt(r2), masked, hasLj), d.x, d.y, d.z,
                     r2, unit);
}

/// The rare pairs that are too large for a lane's sums.
FUNCTION void addLargePairs(const PairConstants* c, LOCAL const TeamMemory* team, const Lane* lane, JAtom j,
                            const LaneSums* sums, int hasLj)
{
    NO_UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i) {
        const ExactPair pair = meetExactly(c, team, lane, i, j, sums->unit, 1, hasLj);
        if (!pair.acts || pair.roughForce < sums->limit) continue;
        const Float3 onJ = scaleOfLargePair(pair, sums->unit) * makeFloat3(pair.dx, pair.dy, pair.dz);
        addLargeForce(lane->small, lane->large, lane->cluster * CLUSTER_SIZE + i, toFixedForce(-onJ));
        addLargeForce(lane->small, lane->large, j.slot, toFixedForce(onJ));
        if (WANT_SHIFT_FORCES) addShiftForce(lane->totals, j.shift, toFixedForce(onJ));
    }
}

/// Hands in the force on j. `masked` and `ljAtoms` are constants.
FUNCTION void meetCluster(const PairConstants* c, LOCAL const TeamMemory* team, const Lane* lane, JAtom j,
                          int masked, int ljAtoms, LaneSums* sums)
{
    int x = 0, y = 0, z = 0, hasLargePairs = 0;
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i) {
        const ExactPair pair = meetExactly(c, team, lane, i, j, sums->unit, masked, i < ljAtoms);
        const int isSmall = pair.roughForce < sums->limit;
        hasLargePairs |= pair.acts & !isSmall;
        const float scale = onlyWhere(pair.acts & isSmall, pair.fixedOverUnits);
        const int fx = roundToInt(scale * pair.dx), fy = roundToInt(scale * pair.dy),
                  fz = roundToInt(scale * pair.dz);
        x += fx;
        y += fy;
        z += fz;
        sums->iForces[i][0] -= fx;
        sums->iForces[i][1] -= fy;
        sums->iForces[i][2] -= fz;
        if (!WANT_ENERGIES) continue;
        const PairTotals terms = exactTotals(pair, sums->unit);
        sums->termSize += terms.size;
        UNROLL
        for (int slot = 0; slot < shiftForceSlot; ++slot)
            sums->totals[slot] += roundToInt64(terms.bySlot[slot]);
    }
    const FixedForce onJ = {x, y, z};
    const int limit = (int)(SMALL_FORCE * FORCE_SCALE);
    if (((x + limit) | (y + limit) | (z + limit)) & -(2 * limit))
        addLargeForce(lane->small, lane->large, j.slot, onJ);
    else if ((x | y | z) != 0)
        addSmallForce(lane->small, j.slot, x, y, z, WANT_ENERGIES);
    if (WANT_SHIFT_FORCES) addShiftForce(lane->totals, j.shift, onJ);
    if (hasLargePairs) addLargePairs(c, team, lane, j, sums, ljAtoms > 0);
}

FUNCTION void putIntInLine(LOCAL TeamMemory* team, int line, int lane, int value)
{
    putInLine(team, line, lane, floatOfBits((UInt)value));
}

FUNCTION Int64 sumOfLine(LOCAL const TeamMemory* team, int line)
{
    Int64 sum = 0;
    UNROLL
    for (int n = 0; n < LANES / 4; ++n) {
        const Float4 four = team->lines[line][n];
        sum += (Int64)(int)bitsOfFloat(four.x) + (int)bitsOfFloat(four.y) + (int)bitsOfFloat(four.z) +
               (int)bitsOfFloat(four.w);
    }
    return sum;
}

/// What `keepInLine` has left there.
FUNCTION Int64 keptInLine(LOCAL const TeamMemory* team, int line)
{
    const Float4 halves = team->lines[line][0];
    return (int)bitsOfFloat(halves.y) * ((Int64)1 << 32) + bitsOfFloat(halves.x);
}

FUNCTION void keepInLine(LOCAL TeamMemory* team, int line, Int64 value)
{
    team->lines[line][0] = makeFloat4(floatOfBits((UInt)value), floatOfBits((UInt)(value >> 32)), 0, 0);
}

/// Sums 32 bits of each lane's totals, from this bit on, and hands them in.
FUNCTION void addPartOfTotals(LOCAL TeamMemory* team, const Lane* lane, const LaneSums* sums, int firstBit)
{
    syncLanes();
    UNROLL
    for (int slot = 0; slot < shiftForceSlot; ++slot) {
        const Int64 total = sums->totals[slot];
        putIntInLine(team, slot, lane->number, (int)(firstBit == 0 ? total : (total - (int)total) >> 32));
    }
    syncLanes();
    if (lane->number < shiftForceSlot)
        atomicAddInt64(lane->totals + totalIndex(lane->number, lane->cluster % totalStripes),
                       sumOfLine(team, lane->number) * ((Int64)1 << firstBit));
}

/// Hands in the forces on the i-atoms, and the row's totals.
FUNCTION void finishRow(LOCAL TeamMemory* team, const Lane* lane, const LaneSums* sums)
{
    const int own = lane->number;
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i) {
        putIntInLine(team, i, own, sums->iForces[i][0]);
        putIntInLine(team, CLUSTER_SIZE + i, own, sums->iForces[i][1]);
        putIntInLine(team, 2 * CLUSTER_SIZE + i, own, sums->iForces[i][2]);
    }
    syncLanes();
    NO_UNROLL
    for (int line = own; line < 3 * CLUSTER_SIZE; line += LANES)
        keepInLine(team, line, sumOfLine(team, line));
    syncLanes();
    if (own < CLUSTER_SIZE) {
        const FixedForce force = {keptInLine(team, own), keptInLine(team, CLUSTER_SIZE + own),
                                  keptInLine(team, 2 * CLUSTER_SIZE + own)};
        addFixedForce(lane->small, lane->large, lane->cluster * CLUSTER_SIZE + own, force, WANT_ENERGIES);
    }

#if WANT_ENERGIES
    if (!(sums->termSize < LARGEST_TERM)) refuseTerm(lane->totals);
    addPartOfTotals(team, lane, sums, 0);
    addPartOfTotals(team, lane, sums, 32);
#endif
}
