// The pair kernel on a GPU. A team keeps its cluster's i-atoms in shared memory. Each lane takes one j-atom
// and meets them all, so the j-force leaves in one atomic add per component. The i-forces stay in registers,
// and are summed over the lanes once per row.
//
// The variant is chosen by HAS_CHARGES, TWIN_CUTOFFS, LJ_ENDING, LJ_RULE, WANT_ENERGIES and
// WANT_SHIFT_FORCES.
#pragma once

#include "nbnxm/kernels/force_sums.h"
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
        if (!HAS_CHARGES && i >= ljAtoms) break;
        const Float4 iAtom = team->positionsAndCharges[i];
        const Float3 d = xyz(iAtom) - xyz(j.positionAndCharge);
        const float r2 = SMALLEST_R2 + d.x * d.x + d.y * d.y + d.z * d.z;
        const int interacts = !masked || (j.mask & 1 << i) != 0;
        const int counted = !masked || (j.mask & 1 << (countedBit + i)) != 0;
        const float rInv = interacts ? inverseSqrt(r2) : 0;
        const float rInv2 = rInv * rInv;

        float forceOverR = 0;
        if (HAS_CHARGES) {
            const PairTerm term = reactionField(c, iAtom.w * j.positionAndCharge.w, r2, rInv, rInv2);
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

/// The row's n-th j-atom, counting through its three parts; beyond its end, the filler.
FUNCTION UInt entryAt(Row row, GLOBAL const UInt* jAtoms, int n, int fillerSlot)
{
    const int ljEnd = row.maskedCount + row.withLjCount;
    if (n >= ljEnd + row.withoutLjCount) return makeEntry(fillerSlot, centralShift);
    return jAtoms[n < ljEnd ? n : n + (row.ljRoom - row.withLjCount)];
}

TEAM_KERNEL((WANT_ENERGIES ? 24 : 32) / TEAMS)
void pairForces(PairConstants c, int slotCount, int typeCount, GLOBAL const Row* RESTRICT rows,
                GLOBAL const UInt* RESTRICT entries, GLOBAL const Float4* RESTRICT positionsAndCharges,
                GLOBAL const Float2* RESTRICT ljParameters, GLOBAL const int* RESTRICT types,
                GLOBAL const Float2* RESTRICT ljTable, GLOBAL const Float4* RESTRICT shifts,
                GLOBAL int* RESTRICT small, GLOBAL Int64* RESTRICT large, GLOBAL Int64* RESTRICT totals)
{
    SHARED TeamMemory teams[TEAMS];
    LOCAL TeamMemory* team = teams + placeInGroup() / LANES;
    const int lane = placeInGroup() % LANES, cluster = threadNumber() / LANES;
    const int firstSlot = cluster * CLUSTER_SIZE, fillerSlot = slotCount - CLUSTER_SIZE;
    const Row row = rows[cluster];
    if (lane < CLUSTER_SIZE) {
        team->positionsAndCharges[lane] = positionsAndCharges[firstSlot + lane];
        if (LJ_RULE == ljTabulated)
            team->tableRows[lane] = types[firstSlot + lane] * typeCount;
        else
            team->lj[lane] = ljParameters[firstSlot + lane];
    }
    syncLanes();

    LaneSums sums;
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i)
        sums.iForces[i] = makeFloat3(0, 0, 0);
    sums.ljEnergy = sums.coulombEnergy = 0;
    sums.virial = zeroTensor();

    GLOBAL const UInt* masks = entries + row.entryBegin;
    GLOBAL const UInt* jAtoms = masks + row.maskedCount;
    const int ljEnd = row.ljAtoms == 0 ? 0 : row.maskedCount + row.withLjCount;
    UInt next = entryAt(row, jAtoms, lane, fillerSlot);
    for (int first = 0; first < row.maskedCount + row.withLjCount + row.withoutLjCount; first += LANES) {
        const int slot = slotOf(next), shift = shiftOf(next);
        next = entryAt(row, jAtoms, first + LANES + lane, fillerSlot);
        const Float4 unshifted = positionsAndCharges[slot];
        JAtom j = {withW(xyz(unshifted) + xyz(shifts[shift]), unshifted.w), makeFloat2(0, 0), 0, ~0U};
        forgetSharedValues();

        Float3 force;
        if (HAS_CHARGES && first >= ljEnd && first >= row.maskedCount) {
            force = meetCluster(c, team, ljTable, j, 0, 0, &sums);
        } else {
            if (LJ_RULE == ljTabulated)
                j.type = types[slot];
            else
                j.lj = ljParameters[slot];
            if (first < row.maskedCount) {
                if (first + lane < row.maskedCount) j.mask = masks[first + lane];
                force = meetCluster(c, team, ljTable, j, 1, CLUSTER_SIZE, &sums);
            } else if (HAS_CHARGES && row.ljAtoms <= CLUSTER_SIZE / 2) {
                force = meetCluster(c, team, ljTable, j, 0, CLUSTER_SIZE / 2, &sums);
            } else {
                force = meetCluster(c, team, ljTable, j, 0, CLUSTER_SIZE, &sums);
            }
        }

        const float size = fabs(force.x) + fabs(force.y) + fabs(force.z);
        if (!(size < SMALL_FORCE)) {
            addLargeForce(small, large, slotCount, slot, 0, force.x);
            addLargeForce(small, large, slotCount, slot, 1, force.y);
            addLargeForce(small, large, slotCount, slot, 2, force.z);
        } else if (size != 0) {
            atomicAddInt(small + slot, roundToInt(force.x * FORCE_SCALE));
            atomicAddInt(small + slotCount + slot, roundToInt(force.y * FORCE_SCALE));
            atomicAddInt(small + 2 * slotCount + slot, roundToInt(force.z * FORCE_SCALE));
        }
        if (WANT_SHIFT_FORCES && shift != centralShift) {
            addToTotal(totals, shiftForceSlot + 3 * shift, force.x);
            addToTotal(totals, shiftForceSlot + 3 * shift + 1, force.y);
            addToTotal(totals, shiftForceSlot + 3 * shift + 2, force.z);
        }
    }

    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; ++i) {
        putInLine(team, i, lane, sums.iForces[i].x);
        putInLine(team, CLUSTER_SIZE + i, lane, sums.iForces[i].y);
        putInLine(team, 2 * CLUSTER_SIZE + i, lane, sums.iForces[i].z);
    }
    syncLanes();
    for (int line = lane; line < 3 * CLUSTER_SIZE; line += LANES) {
        const int axis = line / CLUSTER_SIZE, slot = firstSlot + line % CLUSTER_SIZE;
        const float force = sumOfLine(team, line);
        if (fabs(force) < SMALL_FORCE)
            atomicAddInt(small + axis * slotCount + slot, roundToInt(force * FORCE_SCALE));
        else
            addLargeForce(small, large, slotCount, slot, axis, force);
    }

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
