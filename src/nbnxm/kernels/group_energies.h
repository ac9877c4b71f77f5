// The pair energies by energy group. It is plain, as it runs only when energies are read. It walks the outer
// list and the masks, which are the same on every back end.
#pragma once

#include "nbnxm/kernels/guest_atom.h"
#include "nbnxm/kernels/list_layout.h"
#include "nbnxm/kernels/pair_constants.h"

BEGIN_KERNELS

typedef float Real; // NOLINT(modernize-use-using): OpenCL C reads this too

FUNCTION float positivePart(float x)
{
    return max(x, 0.0F);
}

#include "nbnxm/kernels/pair_potential.h"

STRUCT(GroupTask)
{
    PairConstants constants;
    int ljEnding, coulombTerms, dispersionTerms, typeCount;
    int clusterSize, firstGuestSlot;
    int groupCount;
    int bulkGroup; ///< whose pairs with itself are skipped
};

/// The slot of the Coulomb energy of i-atoms in one group with j-atoms in another. That of LJ follows.
FUNCTION int groupSlot(int iGroup, int jGroup, int groupCount)
{
    return 2 * (iGroup * groupCount + jGroup);
}

/// The Coulomb and the LJ energy of a pair that is counted, and either interacts or is excluded.
/// `meshI` and `meshJ` are the atoms' own LJ parameters, which matter only under LJ-PME.
FUNCTION Float2 energiesOfPair(const GroupTask* task, float qq, Float2 tabulated, Float2 meshI, Float2 meshJ,
                               float r2, int interacts)
{
    const PairConstants* c = &task->constants;
    const float rInv = interacts ? inverseSqrt(r2) : 0, rInv2 = rInv * rInv;
    Float2 energies = makeFloat2(0, 0);
    if (r2 < c->coulombCutoff2) energies.x = coulombTerm(c, task->coulombTerms, qq, r2, rInv, rInv2).energy;
    if (r2 >= c->ljCutoff2) return energies;

    const LjPair lj = {tabulated.x, tabulated.y};
    if (interacts) energies.y = lennardJones(*c, task->ljEnding, lj, r2, rInv, rInv2).energy;
    if (task->dispersionTerms > 0) {
        const float c6 = combineLj(ljLorentzBerthelot, meshI.x, meshI.y, meshJ.x, meshJ.y).c6;
        energies.y += meshDispersionTerm(c, task->dispersionTerms, c6, r2, rInv2).energy;
    }
    return energies;
}

FUNCTION void addGroupEnergies(GLOBAL Int64* totals, int slot, Float2 energies)
{
    if (energies.x != 0) addToTotal(totals, slot, energies.x);
    if (energies.y != 0) addToTotal(totals, slot + 1, energies.y);
}

/// An item is an i-atom's slot. `groupOfAtom` goes by local numbers, and `groupInWhole` by global ones.
KERNEL void sumGroupEnergies(Items items, GroupTask task, GLOBAL const Row* RESTRICT rows,
                             GLOBAL const ClusterPair* RESTRICT clusterPairs,
                             GLOBAL const UInt* RESTRICT entries,
                             GLOBAL const Float4* RESTRICT positionsAndCharges,
                             GLOBAL const Float4* RESTRICT shifts, GLOBAL const int* RESTRICT types,
                             GLOBAL const Float2* RESTRICT ljParameters,
                             GLOBAL const Float2* RESTRICT ljTable, GLOBAL const int* RESTRICT atomInSlot,
                             GLOBAL const GuestAtom* RESTRICT guests, GLOBAL const int* RESTRICT groupOfAtom,
                             GLOBAL const int* RESTRICT groupInWhole, GLOBAL Int64* RESTRICT totals)
{
    const float reach2 = max(task.constants.coulombCutoff2, task.constants.ljCutoff2);
    FOR_EACH_ITEM (iSlot) {
        const Row row = rows[iSlot / task.clusterSize];
        if (row.pairCount == 0 || atomInSlot[iSlot] < 0) continue;
        const int i = iSlot % task.clusterSize, tableRow = types[iSlot] * task.typeCount;
        const int iGroup = iSlot < task.firstGuestSlot
                               ? groupOfAtom[atomInSlot[iSlot]]
                               : groupInWhole[guests[iSlot - task.firstGuestSlot].globalNumber];
        const Float4 iAtom = positionsAndCharges[iSlot];

        // Neighbours are mostly of one group, so sums are kept here until the group changes.
        int summedGroup = iGroup;
        Float2 sums = makeFloat2(0, 0);
        GLOBAL const UInt* nextMask = entries + row.entryBegin;
        for (int n = 0; n < row.pairCount; ++n) {
            const ClusterPair pair = clusterPairs[row.pairBegin + n];
            for (int j = 0; j < task.clusterSize; ++j) {
                if (((pair.withLj | pair.withoutLj | pair.masked) >> j & 1) == 0) continue;
                const UInt mask = (pair.masked >> j & 1) != 0 ? *nextMask++ >> i : ~0U;
                const int jSlot = slotOf(pair.firstEntry) + j, jGroup = groupOfAtom[atomInSlot[jSlot]];
                if ((iGroup == task.bulkGroup && jGroup == iGroup) || (mask >> countedBit & 1) == 0) continue;
                const Float4 jAtom = positionsAndCharges[jSlot];
                const Float3 d = xyz(iAtom) - (xyz(jAtom) + xyz(shifts[shiftOf(pair.firstEntry)]));
                const float r2 = SMALLEST_R2 + dot(d, d);
                if (r2 >= reach2) continue;

                if (jGroup != summedGroup) {
                    addGroupEnergies(totals, groupSlot(iGroup, summedGroup, task.groupCount), sums);
                    summedGroup = jGroup;
                    sums = makeFloat2(0, 0);
                }
                const Float2 energies =
                    energiesOfPair(&task, iAtom.w * jAtom.w, ljTable[tableRow + types[jSlot]],
                                   ljParameters[iSlot], ljParameters[jSlot], r2, (int)(mask & 1));
                sums.x += energies.x;
                sums.y += energies.y;
            }
        }
        addGroupEnergies(totals, groupSlot(iGroup, summedGroup, task.groupCount), sums);
    }
}

END_KERNELS
