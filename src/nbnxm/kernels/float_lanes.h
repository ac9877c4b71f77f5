// The pair kernel's arithmetic by default: a lane sums in float, and rounds to fixed point as it hands in.
#pragma once

#include "nbnxm/kernels/team_memory.h"

/// What a lane sums along a row.
STRUCT(LaneSums)
{
    Float3 iForces[CLUSTER_SIZE];
    float iPotentials[CLUSTER_SIZE];
    float ljEnergy, coulombEnergy, splitEnergy;
    SymmetricTensor virial;
    UInt signs; ///< the highest bit is set if a pair that is not excluded may be too near
};

FUNCTION LaneSums startRow(GLOBAL const Float4* iAtoms, GLOBAL const Float4* shifts)
{
    LaneSums sums;
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i) {
        sums.iForces[i] = makeFloat3(0, 0, 0);
        sums.iPotentials[i] = 0;
    }
    sums.ljEnergy = sums.coulombEnergy = sums.splitEnergy = 0;
    sums.virial = zeroTensor();
    sums.signs = 0;
    return sums;
}

FUNCTION Float4 placeOfIAtom(GLOBAL const Float4* iAtoms, int i, GLOBAL const Float4* shifts, int ljAtoms)
{
    return iAtoms[i];
}

FUNCTION Float4 placeOfJAtom(const LaneSums* sums, Float4 positionAndCharge, Float4 shift)
{
    return withW(xyz(positionAndCharge) + xyz(shift), positionAndCharge.w);
}

/// The forces of a row add up to zero, so its virial is the same about any point. One nearby loses little to
/// rounding.
FUNCTION Float3 fromFirstAtom(LOCAL const TeamMemory* team, Float4 position)
{
    return xyz(position) - xyz(team->positionsAndCharges[0]);
}

/// In nm^2. If the kernel ALWAYS_CHECKS, this is taken from r^2 in place of adding SMALLEST_R2. That loses
/// less than the rounding of the positions does, and one instruction then collects the signs of two pairs.
#define NEAR_R2 (1.2F * LEAST_DISTANCE * LEAST_DISTANCE)

/// Hands in the force on j. `masked` and `ljAtoms` are constants, so each use is a loop with no branches.
FUNCTION void meetCluster(const PairConstants* c, LOCAL const TeamMemory* team, const Lane* lane, JAtom j,
                          int masked, int ljAtoms, LaneSums* sums)
{
    Float3 jForce = makeFloat3(0, 0, 0);
    float jPotential = 0;
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i) {
        const Float3 d = xyz(team->positionsAndCharges[i]) - xyz(j.positionAndCharge);
        const float r2 = (ALWAYS_CHECKS ? -NEAR_R2 : SMALLEST_R2) + d.x * d.x + d.y * d.y + d.z * d.z;
        const float rInv = ALWAYS_CHECKS ? inverseSqrtOfSize(r2) : inverseSqrt(r2);
        const UInt interacts = masked ? j.mask << (31 - i) : ~0U;
        if (CHECKS_DISTANCES) sums->signs |= bitsOfFloat(ALWAYS_CHECKS ? r2 : r2 - NEAR_R2) & interacts;
        const PairResult pair = meetAtom(c, team, lane, i, j, r2, rInv, masked, i < ljAtoms);
        const float forceOverR = onlyWhere(pair.acts, pair.forceOverR);
        sums->iForces[i] += forceOverR * d;
        jForce -= forceOverR * d;
        if (!WANT_ENERGIES) continue;
        sums->coulombEnergy += pair.coulombEnergy;
        sums->ljEnergy += pair.ljEnergy;
        if (SPLIT_TERMS > 0) sums->splitEnergy += pair.splitEnergy;
        if (!WANT_POTENTIALS) continue;
        sums->iPotentials[i] += pair.potential * j.positionAndCharge.w;
        jPotential += pair.potential * team->positionsAndCharges[i].w;
    }
    if (WANT_POTENTIALS && jPotential != 0)
        addPotential(lane->potentials, j.slot, lane->chargeScale * jPotential);
    if (WANT_ENERGIES)
        sums->virial = addOuter(sums->virial, fromFirstAtom(team, j.positionAndCharge), jForce);
    addForce(lane->small, lane->large, j.slot, jForce, WANT_ENERGIES);
    if (WANT_SHIFT_FORCES && j.shift != centralShift) {
        addToTotal(lane->totals, shiftForceSlot + 3 * j.shift, jForce.x);
        addToTotal(lane->totals, shiftForceSlot + 3 * j.shift + 1, jForce.y);
        addToTotal(lane->totals, shiftForceSlot + 3 * j.shift + 2, jForce.z);
    }
}

/// If a pair may be too near, walks back over this lane's j-atoms, and gives a faulty force to any that is on
/// top of an i-atom whose charge it feels.
FUNCTION void reviewRow(const PairConstants* c, LOCAL const TeamMemory* team, const Lane* lane, const Walk* w,
                        int start, const LaneSums* sums)
{
    if (!CHECKS_DISTANCES || sums->signs >> 31 == 0) return;
    const FixedForce faulty = {FAULTY_SUM, 0, 0};
    NO_UNROLL
    for (int first = w->first - w->stride; first >= 0; first -= w->stride) {
        const JAtom j = loadJAtom(w, w->jAtoms[first], first + lane->number, 1, 0);
        const Float4 to = placeOfJAtom(sums, j.positionAndCharge, w->shifts[j.shift]);
        NO_UNROLL
        for (int i = 0; i < CLUSTER_SIZE; ++i) {
            const Float3 d = xyz(team->positionsAndCharges[i]) - xyz(to);
            if (dot(d, d) < LEAST_DISTANCE * LEAST_DISTANCE && (j.mask & 1 << i) != 0 &&
                team->positionsAndCharges[i].w * to.w != 0)
                addLargeForce(lane->small, lane->large, j.slot, faulty);
        }
    }
}

FUNCTION float sumOfLine(LOCAL const TeamMemory* team, int line)
{
    float sum = 0;
    UNROLL
    for (int n = 0; n < LANES / 4; ++n) {
        const Float4 four = team->lines[line][n];
        sum += (four.x + four.y) + (four.z + four.w);
    }
    return sum;
}

/// Hands in the forces on the i-atoms, and the row's totals.
FUNCTION void finishRow(LOCAL TeamMemory* team, const Lane* lane, const LaneSums* sums)
{
    const int own = lane->number;
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i) {
        putInLine(team, i, own, sums->iForces[i].x);
        putInLine(team, CLUSTER_SIZE + i, own, sums->iForces[i].y);
        putInLine(team, 2 * CLUSTER_SIZE + i, own, sums->iForces[i].z);
    }
    syncLanes();
    NO_UNROLL
    for (int line = own; line < 3 * CLUSTER_SIZE; line += LANES)
        team->lines[line][0].x = sumOfLine(team, line);
    syncLanes();
    if (own < CLUSTER_SIZE)
        addForce(lane->small, lane->large, lane->cluster * CLUSTER_SIZE + own,
                 makeFloat3(team->lines[own][0].x, team->lines[CLUSTER_SIZE + own][0].x,
                            team->lines[2 * CLUSTER_SIZE + own][0].x),
                 WANT_ENERGIES);

#if WANT_ENERGIES
    SymmetricTensor v = sums->virial;
    UNROLL
    for (int i = 1; i < CLUSTER_SIZE; ++i)
        v = addOuter(v, fromFirstAtom(team, team->positionsAndCharges[i]), sums->iForces[i]);
    const float bySlot[shiftForceSlot] = {
        sums->ljEnergy, sums->coulombEnergy, sums->splitEnergy, v.xx, v.yy, v.zz, v.xy, v.xz, v.yz};
    syncLanes();
    UNROLL
    for (int slot = 0; slot < shiftForceSlot; ++slot)
        putInLine(team, slot, own, bySlot[slot]);
    syncLanes();
    if (own < shiftForceSlot) addToStripe(lane->totals, own, lane->cluster, sumOfLine(team, own));
#endif
#if WANT_POTENTIALS
    syncLanes();
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i)
        putInLine(team, i, own, sums->iPotentials[i]);
    syncLanes();
    if (own < CLUSTER_SIZE)
        addPotential(lane->potentials, lane->cluster * CLUSTER_SIZE + own,
                     lane->chargeScale * sumOfLine(team, own));
#endif
}
