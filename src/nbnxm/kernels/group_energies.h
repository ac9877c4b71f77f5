// The pair energies by energy group. It is plain, as it runs only when energies are read. It walks the outer
// list and the masks, which are the same on every back end.
#pragma once

#include "nbnxm/kernels/halo_atom.h"
#include "nbnxm/kernels/slot_distance.h"

BEGIN_KERNELS

STRUCT(GroupTask)
{
    PairConstants constants;
    PairForm form;
    int typeCount;
    int isFixed; ///< the coordinates
    int clusterSize, firstHaloSlot;
    int groupCount;
    int bulkGroup;
    int slotCount, shareCount;
    int blockCount;
    int sumsBulk; ///< whether to sum the bulk group's pairs with itself, or else all the others
};

/// The slot of the Coulomb energy between two groups, whichever lists the other. That of LJ follows.
FUNCTION int groupSlot(int one, int other, int groupCount)
{
    return 2 * (min(one, other) * groupCount + max(one, other));
}

/// The slot of the sum of the magnitudes of all the Coulomb energies. That of LJ follows.
FUNCTION int grossSlot(int groupCount)
{
    return 2 * groupCount * groupCount;
}

/// The group of an atom by its global number. The blocks and the entries are those of Repeats, and a block is
/// its first atom, its period and its first entry.
FUNCTION int groupOfNumber(int number, int blockCount, GLOBAL const Int4* blocks,
                           GLOBAL const int* groupOfEntry)
{
    int low = 0, high = blockCount;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (blocks[middle].x <= number)
            low = middle;
        else
            high = middle;
    }
    const Int4 block = blocks[low];
    return groupOfEntry[block.z + (number - block.x) % block.y];
}

/// In fixed point, so that each pair is rounded by itself.
STRUCT(GroupSums)
{
    Int64 coulomb, lj;
};

FUNCTION void addGroupEnergies(GLOBAL Int64* totals, int slot, GroupSums sums)
{
    const int stripe = threadNumber() % totalStripes;
    if (sums.coulomb != 0) atomicAddInt64(totals + totalIndex(slot, stripe), sums.coulomb);
    if (sums.lj != 0) atomicAddInt64(totals + totalIndex(slot + 1, stripe), sums.lj);
}

/// Each i-atom's slot has `shareCount` items, which take the cluster pairs of its row in turn.
/// `groupOfAtom` goes by local numbers.
KERNEL void sumGroupEnergies(Items items, GroupTask task, GLOBAL const Row* RESTRICT rows,
                             GLOBAL const ClusterPair* RESTRICT clusterPairs,
                             GLOBAL const UInt* RESTRICT entries,
                             GLOBAL const Float4* RESTRICT positionsAndCharges,
                             GLOBAL const Float4* RESTRICT shifts, GLOBAL const int* RESTRICT types,
                             GLOBAL const Float2* RESTRICT ljParameters,
                             GLOBAL const Float2* RESTRICT ljTable, GLOBAL const int* RESTRICT atomInSlot,
                             GLOBAL const HaloAtom* RESTRICT halo, GLOBAL const int* RESTRICT groupOfAtom,
                             GLOBAL const Int4* RESTRICT blocks, GLOBAL const int* RESTRICT groupOfEntry,
                             GLOBAL Int64* RESTRICT totals)
{
    const float reach2 = max(task.constants.coulombCutoff2, task.constants.ljCutoff2);
    FOR_EACH_ITEM (item) {
        const int iSlot = item % task.slotCount;
        const Row row = rows[iSlot / task.clusterSize];
        if (row.pairCount == 0 || atomInSlot[iSlot] < 0) continue;
        const int i = iSlot % task.clusterSize, tableRow = types[iSlot] * task.typeCount;
        const int iGroup = iSlot < task.firstHaloSlot
                               ? groupOfAtom[atomInSlot[iSlot]]
                               : groupOfNumber(halo[iSlot - task.firstHaloSlot].globalNumber, task.blockCount,
                                               blocks, groupOfEntry);
        const Float4 iAtom = positionsAndCharges[iSlot];

        // Neighbours are mostly of one group, so sums are kept here until the group changes.
        int summedGroup = iGroup;
        GroupSums sums = {0, 0}, gross = {0, 0};
        GLOBAL const UInt* nextMask = entries + row.entryBegin;
        for (int n = 0, turn = item / task.slotCount; n < row.pairCount; ++n) {
            const ClusterPair pair = clusterPairs[row.pairBegin + n];
            if (n != turn) {
                nextMask += countBits(pair.masked);
                continue;
            }
            turn += task.shareCount;
            for (int j = 0; j < task.clusterSize; ++j) {
                if (((pair.withLj | pair.withoutLj | pair.masked) >> j & 1) == 0) continue;
                const UInt mask = (pair.masked >> j & 1) != 0 ? *nextMask++ >> i : ~0U;
                const int jSlot = slotOf(pair.firstEntry) + j, jGroup = groupOfAtom[atomInSlot[jSlot]];
                const int isBulk = iGroup == task.bulkGroup && jGroup == iGroup;
                if (isBulk != task.sumsBulk || (mask >> countedBit & 1) == 0) continue;
                const Float4 jAtom = positionsAndCharges[jSlot];
                const float r2 =
                    squaredDistance(task.isFixed, iAtom, jAtom, shifts[shiftOf(pair.firstEntry)]);
                if (r2 >= reach2) continue;

                if (jGroup != summedGroup) {
                    addGroupEnergies(totals, groupSlot(iGroup, summedGroup, task.groupCount), sums);
                    summedGroup = jGroup;
                    sums.coulomb = sums.lj = 0;
                }
                const Float2 lj = ljTable[tableRow + types[jSlot]], ofI = ljParameters[iSlot],
                             ofJ = ljParameters[jSlot];
                const PairParameters parameters = {
                    iAtom.w * jAtom.w,
                    {lj.x, lj.y},
                    combineLj(ljLorentzBerthelot, ofI.x, ofI.y, ofJ.x, ofJ.y).c6};
                const PairResult result = wholePair(&task.constants, task.form, parameters, r2,
                                                    exactInverseSqrt(r2), 1, (int)(mask & 1));
                if (!(fabs(result.coulombEnergy) + fabs(result.ljEnergy) < LARGEST_TERM)) {
                    refuseTerm(totals);
                    continue;
                }
                const GroupSums terms = {roundToInt64(result.coulombEnergy * TOTAL_SCALE),
                                         roundToInt64(result.ljEnergy * TOTAL_SCALE)};
                sums.coulomb += terms.coulomb;
                sums.lj += terms.lj;
                gross.coulomb += terms.coulomb < 0 ? -terms.coulomb : terms.coulomb;
                gross.lj += terms.lj < 0 ? -terms.lj : terms.lj;
            }
        }
        addGroupEnergies(totals, grossSlot(task.groupCount), gross);
        addGroupEnergies(totals, groupSlot(iGroup, summedGroup, task.groupCount), sums);
    }
}

END_KERNELS
