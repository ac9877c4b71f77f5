// The pair kernel on a GPU. A team keeps its cluster's i-atoms in shared memory. Each lane takes one j-atom
// and meets them all, so the j-force leaves in two atomic adds, with no shuffle. The i-forces stay in
// registers, and are summed over the lanes once per row.
//
// The variant is chosen by HAS_CHARGES, TWIN_CUTOFFS, LJ_ENDING, LJ_RULE, COULOMB_TERMS, DISPERSION_TERMS,
// WANT_ENERGIES and WANT_SHIFT_FORCES.
#pragma once

#include "nbnxm/kernels/force_sums.h"
#include "nbnxm/kernels/packed_row.h"
#include "nbnxm/kernels/pair_constants.h"
#include "nbnxm/kernels/team.h"

typedef float Real;

FUNCTION float positivePart(float x)
{
    return fmax(x, 0.0F);
}

#include "nbnxm/kernels/pair_potential.h"

/// The padding puts the lines that different lanes sum in different banks.
enum { lineLength = LANES / 4 + 1 };

enum { usesLjParameters = LJ_RULE != ljTabulated || DISPERSION_TERMS > 0 };

STRUCT(TeamMemory)
{
    Float4 positionsAndCharges[CLUSTER_SIZE];
    Float2 lj[CLUSTER_SIZE];
    int tableRows[CLUSTER_SIZE];
    Float4 lines[3 * CLUSTER_SIZE][lineLength]; ///< a value from each lane, to be summed
};

STRUCT(JAtom)
{
    Float4 positionAndCharge;
    Float2 lj;
    int type;
    UInt mask;
};

/// What a lane sums along a row.
STRUCT(LaneSums)
{
    Float3 iForces[CLUSTER_SIZE];
    float ljEnergy, coulombEnergy;
    SymmetricTensor virial;
};

/// Returns the force on j. `masked` and `ljAtoms` are constants, so each use is a loop with no branches.
FUNCTION Float3 meetCluster(PairConstants c, LOCAL const TeamMemory* team, GLOBAL const Float2* ljTable,
                            JAtom j, int masked, int ljAtoms, LaneSums* sums)
{
    Float3 jForce = makeFloat3(0, 0, 0);
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i) {
        const Float4 iAtom = team->positionsAndCharges[i];
        const Float3 d = xyz(iAtom) - xyz(j.positionAndCharge);
        const float r2 = SMALLEST_R2 + d.x * d.x + d.y * d.y + d.z * d.z;
        const int interacts = !masked || (j.mask & 1 << i) != 0;
        const int counted = !masked || (j.mask & 1 << (countedBit + i)) != 0;
        const float rInv = interacts ? inverseSqrt(r2) : 0;
        const float rInv2 = rInv * rInv;

        float forceOverR = 0;
        if (HAS_CHARGES) {
            const float qq = iAtom.w * j.positionAndCharge.w;
            const PairTerm term = coulombTerm(&c, COULOMB_TERMS, qq, r2, rInv, rInv2);
            const int inRange = counted && r2 < (TWIN_CUTOFFS ? c.coulombCutoff2 : c.ljCutoff2);
            forceOverR = inRange || !TWIN_CUTOFFS ? term.forceOverR : 0;
            sums->coulombEnergy += inRange ? term.energy : 0;
        }
        if (i < ljAtoms) {
            LjPair lj = combineLj(LJ_RULE, team->lj[i].x, team->lj[i].y, j.lj.x, j.lj.y);
            if (LJ_RULE == ljTabulated) {
                const Float2 tabulated = ljTable[team->tableRows[i] + j.type];
                lj.c6 = tabulated.x;
                lj.c12 = tabulated.y;
            }
            const PairTerm term = lennardJones(c, LJ_ENDING, lj, r2, rInv, rInv2);
            const int inRange = interacts && r2 < c.ljCutoff2;
            const float ljOverR = inRange || (!TWIN_CUTOFFS && LJ_ENDING == ljCutOff) ? term.forceOverR : 0;
            forceOverR = HAS_CHARGES ? forceOverR + ljOverR : ljOverR;
            sums->ljEnergy += inRange ? term.energy : 0;
        }
        if (DISPERSION_TERMS > 0 && i < ljAtoms) {
            const float c6 = combineLj(ljLorentzBerthelot, team->lj[i].x, team->lj[i].y, j.lj.x, j.lj.y).c6;
            const PairTerm term = meshDispersionTerm(&c, DISPERSION_TERMS, c6, r2, rInv2);
            const int inRange = counted && r2 < c.ljCutoff2;
            forceOverR += inRange ? term.forceOverR : 0;
            sums->ljEnergy += inRange ? term.energy : 0;
        }
        if (!TWIN_CUTOFFS) forceOverR = counted && r2 < c.ljCutoff2 ? forceOverR : 0;

        sums->iForces[i] += forceOverR * d;
        jForce -= forceOverR * d;
        if (WANT_ENERGIES) sums->virial = addOuter(sums->virial, d, forceOverR * d);
    }
    return jForce;
}

FUNCTION void putInLine(LOCAL TeamMemory* team, int line, int lane, float value)
{
    ((LOCAL float*)team->lines[line])[lane] = value;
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

/// Where a lane has got to in its row, and what it reads and writes on the way.
STRUCT(Walk)
{
    int lane;
    int first;  ///< the number in the row of lane 0's next j-atom
    UInt entry; ///< this lane's next j-atom, fetched a turn ahead
    int maskedCount;
    GLOBAL const UInt* masks;
    GLOBAL const UInt* jAtoms; ///< this lane's first
    GLOBAL const Float4* positionsAndCharges;
    GLOBAL const Float4* shifts;
    GLOBAL const Float2* ljParameters;
    GLOBAL const Float2* ljTable;
    GLOBAL const int* types;
    GLOBAL SumBlock* small;
    GLOBAL Int64* large;
    GLOBAL Int64* totals;
};

/// Walks on to j-atom `end` or a little beyond, which is harmless: the parts that need most come first.
FUNCTION void walkTo(int end, int masked, int ljAtoms, PairConstants c, LOCAL const TeamMemory* team, Walk* w,
                     LaneSums* sums)
{
    NO_UNROLL
    for (; w->first < end; w->first += LANES) {
        const int n = w->first + w->lane, slot = slotOf(w->entry), shift = shiftOf(w->entry);
        w->entry = readOnce(w->jAtoms + w->first + LANES);
        const Float4 unshifted = w->positionsAndCharges[slot];
        JAtom j = {withW(xyz(unshifted) + xyz(w->shifts[shift]), unshifted.w), makeFloat2(0, 0), 0, ~0U};
        if (ljAtoms > 0 && LJ_RULE == ljTabulated) j.type = w->types[slot];
        if (ljAtoms > 0 && usesLjParameters) j.lj = w->ljParameters[slot];
        if (masked && n < w->maskedCount) j.mask = w->masks[n];
        forgetSharedValues();

        const Float3 force = meetCluster(c, team, w->ljTable, j, masked, ljAtoms, sums);
        addForce(w->small, w->large, slot, force);
        if (WANT_SHIFT_FORCES && shift != centralShift) {
            addToTotal(w->totals, shiftForceSlot + 3 * shift, force.x);
            addToTotal(w->totals, shiftForceSlot + 3 * shift + 1, force.y);
            addToTotal(w->totals, shiftForceSlot + 3 * shift + 2, force.z);
        }
    }
}

TEAM_KERNEL((WANT_ENERGIES ? 24 : 32) / TEAMS)
void pairForces(int firstRow, PairConstants c, int typeCount, GLOBAL const Row* RESTRICT rows,
                GLOBAL const UInt* RESTRICT entries, GLOBAL const PackedRow* RESTRICT packedRows,
                GLOBAL const UInt* RESTRICT packedEntries, GLOBAL const Float4* RESTRICT positionsAndCharges,
                GLOBAL const Float2* RESTRICT ljParameters, GLOBAL const int* RESTRICT types,
                GLOBAL const Float2* RESTRICT ljTable, GLOBAL const Float4* RESTRICT shifts,
                GLOBAL SumBlock* RESTRICT small, GLOBAL Int64* RESTRICT large, GLOBAL Int64* RESTRICT totals)
{
    SHARED TeamMemory teams[TEAMS];
    const int lane = placeInGroup() % LANES, cluster = firstRow + sameInTeam(threadNumber() / LANES);
    LOCAL TeamMemory* team = teams + cluster % TEAMS;
    const int ownSlot = cluster * CLUSTER_SIZE + lane;
    const Row row = rows[cluster];
    GLOBAL const UInt* jAtoms = packedEntries + packedRows[cluster].begin + lane;
    Walk w = {lane,
              0,
              readOnce(jAtoms),
              row.maskedCount,
              entries + row.entryBegin,
              jAtoms,
              positionsAndCharges,
              shifts,
              ljParameters,
              ljTable,
              types,
              small,
              large,
              totals};
    if (lane < CLUSTER_SIZE) {
        team->positionsAndCharges[lane] = positionsAndCharges[ownSlot];
        if (LJ_RULE == ljTabulated) team->tableRows[lane] = types[ownSlot] * typeCount;
        if (usesLjParameters) team->lj[lane] = ljParameters[ownSlot];
    }
    syncLanes();

    LaneSums sums;
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i)
        sums.iForces[i] = makeFloat3(0, 0, 0);
    sums.ljEnergy = sums.coulombEnergy = 0;
    sums.virial = zeroTensor();

    const int ljEnd = row.maskedCount + row.withLjCount;
    walkTo(row.maskedCount, 1, CLUSTER_SIZE, c, team, &w, &sums);
    walkTo(!HAS_CHARGES || row.ljAtoms > CLUSTER_SIZE / 2 ? ljEnd : 0, 0, CLUSTER_SIZE, c, team, &w, &sums);
    if (HAS_CHARGES) {
        walkTo(row.ljAtoms > 0 ? ljEnd : 0, 0, CLUSTER_SIZE / 2, c, team, &w, &sums);
        walkTo(ljEnd + row.withoutLjCount, 0, 0, c, team, &w, &sums);
    }

    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i) {
        putInLine(team, i, lane, sums.iForces[i].x);
        putInLine(team, CLUSTER_SIZE + i, lane, sums.iForces[i].y);
        putInLine(team, 2 * CLUSTER_SIZE + i, lane, sums.iForces[i].z);
    }
    syncLanes();
    NO_UNROLL
    for (int line = lane; line < 3 * CLUSTER_SIZE; line += LANES)
        team->lines[line][0].x = sumOfLine(team, line);
    syncLanes();
    if (lane < CLUSTER_SIZE)
        addForce(small, large, ownSlot,
                 makeFloat3(team->lines[lane][0].x, team->lines[CLUSTER_SIZE + lane][0].x,
                            team->lines[2 * CLUSTER_SIZE + lane][0].x));

#if WANT_ENERGIES
    const SymmetricTensor v = sums.virial;
    const float bySlot[shiftForceSlot] = {sums.ljEnergy, sums.coulombEnergy, v.xx, v.yy, v.zz, v.xy, v.xz,
                                          v.yz};
    syncLanes();
    UNROLL
    for (int slot = 0; slot < shiftForceSlot; ++slot)
        putInLine(team, slot, lane, bySlot[slot]);
    syncLanes();
    if (lane < shiftForceSlot) addToStripe(totals, lane, cluster, sumOfLine(team, lane));
#endif
}
