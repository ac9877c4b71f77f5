// The pair kernel's arithmetic on a reproducible device: each pair is rounded to fixed point by itself, so
// nothing depends on the lane, the row or the rank that meets it. simd/exact_tiles.h does the same on a CPU.
#pragma once

#include "nbnxm/kernels/fixed_coordinates.h"
#include "nbnxm/kernels/team_memory.h"

STRUCT(LaneSums)
{
    UInt iForces[CLUSTER_SIZE][3];
    Int64 totals[shiftForceSlot];
    float forceSize; ///< of all that went into `iForces`
    int hasHugeTerm;
    int sentCount; ///< the j-atoms whose forces were handed in before `forceSize` grew too large
    Float4 origin; ///< the first i-atom's fixed coordinates, and their unit
};

FUNCTION void clearSums(LaneSums* sums)
{
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i)
        sums->iForces[i][0] = sums->iForces[i][1] = sums->iForces[i][2] = 0;
    UNROLL
    for (int slot = 0; slot < shiftForceSlot; ++slot)
        sums->totals[slot] = 0;
    sums->forceSize = 0;
    sums->hasHugeTerm = 0;
}

FUNCTION LaneSums startRow(GLOBAL const Float4* iAtoms, GLOBAL const Float4* shifts)
{
    LaneSums sums;
    clearSums(&sums);
    sums.sentCount = 0;
    sums.origin = iAtoms[0];
    sums.origin.w = shifts[centralShift].w;
    return sums;
}

/// From the origin, in nm.
FUNCTION Float4 placeOfIAtom(GLOBAL const Float4* iAtoms, int i, GLOBAL const Float4* shifts, int ljAtoms)
{
    const Float4 own = iAtoms[i];
    return withW(offsetInCluster(iAtoms[0], own, shifts[centralShift].w, i >= ljAtoms && own.w == 0),
                 PARAMETER_SCALE * own.w);
}

/// From the origin, in units.
FUNCTION Float4 placeOfJAtom(const LaneSums* sums, Float4 positionAndCharge, Float4 shift)
{
    return withW(fixedSeparation(sums->origin, fixedShifted(positionAndCharge, shift)), positionAndCharge.w);
}

FUNCTION ExactPair meetExactly(const PairConstants* c, LOCAL const TeamMemory* team, const Lane* lane, int i,
                               JAtom j, Float3 d, int masked, int hasLj)
{
    const float r2 = exactSquare(d.x, d.y, d.z);
    return exactPair(meetAtom(c, team, lane, i, j, r2, exactInverseSqrt(r2), masked, hasLj), d.x, d.y, d.z,
                     r2);
}

FUNCTION void addTerms(ExactPair pair, LaneSums* sums)
{
    const PairTotals terms = exactTotals(pair);
    sums->hasHugeTerm |= !(terms.size < LARGEST_TERM * TOTAL_SCALE);
    UNROLL
    for (int slot = 0; slot < shiftForceSlot; ++slot)
        sums->totals[slot] += roundToInt64(terms.bySlot[slot]);
}

/// Hands in the force on j. `masked` and `ljAtoms` are constants.
FUNCTION void meetCluster(const PairConstants* c, LOCAL const TeamMemory* team, const Lane* lane, JAtom j,
                          int masked, int ljAtoms, LaneSums* sums)
{
    const Float4 to = j.positionAndCharge;
    const float unit = sums->origin.w;
    UInt x = 0, y = 0, z = 0;
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i) {
        const Float4 from = team->positionsAndCharges[i];
        const Float3 d =
            makeFloat3(mulSub(unit, to.x, from.x), mulSub(unit, to.y, from.y), mulSub(unit, to.z, from.z));
        const ExactPair pair = meetExactly(c, team, lane, i, j, d, masked, i < ljAtoms);
        sums->forceSize = addForceSize(sums->forceSize, pair);
        const UInt fx = roundToInt(pair.forceOverR * d.x), fy = roundToInt(pair.forceOverR * d.y),
                   fz = roundToInt(pair.forceOverR * d.z);
        x += fx;
        y += fy;
        z += fz;
        sums->iForces[i][0] -= fx;
        sums->iForces[i][1] -= fy;
        sums->iForces[i][2] -= fz;
        if (WANT_ENERGIES) addTerms(pair, sums);
    }
    if (!(sums->forceSize < MOST_FORCE_SIZE)) return;
    ++sums->sentCount;
    const FixedForce onJ = {(int)x, (int)y, (int)z};
    const UInt limit = (UInt)(SMALL_FORCE * FORCE_SCALE);
    if (((x + limit) | (y + limit) | (z + limit)) >= 2 * limit)
        addLargeForce(lane->small, lane->large, j.slot, onJ);
    else if ((x | y | z) != 0)
        addSmallForce(lane->small, j.slot, (int)x, (int)y, (int)z, WANT_ENERGIES);
    if (WANT_SHIFT_FORCES) addShiftForce(lane->totals, j.shift, onJ);
}

/// In the rare case that the lane's forces are too large for its sums, or that the i-atoms are far apart,
/// walks over its j-atoms again from `start` on, and hands in each pair by itself.
FUNCTION void reviewRow(const PairConstants* c, LOCAL const TeamMemory* team, const Lane* lane, const Walk* w,
                        int start, LaneSums* sums)
{
    if (sums->forceSize < MOST_FORCE_SIZE) return;
    clearSums(sums);
    NO_UNROLL
    for (int first = start; first < w->first; first += w->stride, --sums->sentCount) {
        const JAtom j = loadJAtom(w, w->jAtoms[first], first + lane->number, 1, 1);
        const Float4 to = fixedShifted(j.positionAndCharge, w->shifts[j.shift]);
        NO_UNROLL
        for (int i = 0; i < CLUSTER_SIZE; ++i) {
            const int iSlot = lane->cluster * CLUSTER_SIZE + i;
            const Float3 d = sums->origin.w * fixedSeparation(w->positionsAndCharges[iSlot], to);
            const ExactPair pair = meetExactly(c, team, lane, i, j, d, 1, 1);
            if (WANT_ENERGIES) addTerms(pair, sums);
            if (pair.forceOverR == 0) continue;
            const Float3 onJ = checkedForceOverR(pair) * d;
            addLargeForce(lane->small, lane->large, iSlot, toFixedForce(-onJ));
            if (sums->sentCount > 0) continue;
            addLargeForce(lane->small, lane->large, j.slot, toFixedForce(onJ));
            if (WANT_SHIFT_FORCES) addShiftForce(lane->totals, j.shift, toFixedForce(onJ));
        }
    }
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
        putIntInLine(team, i, own, (int)sums->iForces[i][0]);
        putIntInLine(team, CLUSTER_SIZE + i, own, (int)sums->iForces[i][1]);
        putIntInLine(team, 2 * CLUSTER_SIZE + i, own, (int)sums->iForces[i][2]);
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
    if (sums->hasHugeTerm) refuseTerm(lane->totals);
    addPartOfTotals(team, lane, sums, 0);
    addPartOfTotals(team, lane, sums, 32);
#endif
}
