// The pairs' part of dE/dq. Charges are those of the clusters, which include PairModel::chargeScale.
#pragma once

#include "forces/kernels/potential_sums.h"
#include "nbnxm/kernels/halo_atom.h"
#include "nbnxm/kernels/slot_distance.h"

BEGIN_KERNELS

STRUCT(PotentialTask)
{
    PairConstants constants;
    PairForm form;
    float chargeScale;
    int isFixed; ///< the coordinates
    int clusterSize;
    int shareCount;
};

enum { largestCluster = 8, slotsInSelfChunk = 8 };

/// Where the pair kernel does not sum them. It walks the outer list, and rounds each pair by itself. Each row
/// has `shareCount` items, which take its cluster pairs in turn.
KERNEL void sumPairPotentials(Items items, PotentialTask task, GLOBAL const Row* RESTRICT rows,
                              GLOBAL const ClusterPair* RESTRICT clusterPairs,
                              GLOBAL const UInt* RESTRICT entries, GLOBAL const int* RESTRICT atomInSlot,
                              GLOBAL const Float4* RESTRICT positionsAndCharges,
                              GLOBAL const Float4* RESTRICT shifts, GLOBAL Int64* sums)
{
    const PairParameters unused = {0, {0, 0}, 0};
    FOR_EACH_ITEM (item) {
        const Row row = rows[item / task.shareCount];
        const int firstSlot = item / task.shareCount * task.clusterSize;
        int iCount = 0;
        while (iCount < task.clusterSize && row.pairCount > 0 && atomInSlot[firstSlot + iCount] >= 0)
            ++iCount;
        Int64 iSums[largestCluster] = {0, 0, 0, 0, 0, 0, 0, 0};
        GLOBAL const UInt* nextMask = entries + row.entryBegin;
        for (int n = 0, turn = item % task.shareCount; n < row.pairCount; ++n) {
            const ClusterPair pair = clusterPairs[row.pairBegin + n];
            if (n != turn) {
                nextMask += countBits(pair.masked);
                continue;
            }
            turn += task.shareCount;
            const Float4 shift = shifts[shiftOf(pair.firstEntry)];
            for (int j = 0; j < task.clusterSize; ++j) {
                if (((pair.withLj | pair.withoutLj | pair.masked) >> j & 1) == 0) continue;
                const UInt mask = (pair.masked >> j & 1) != 0 ? *nextMask++ : ~0U;
                const int jSlot = slotOf(pair.firstEntry) + j;
                const Float4 jAtom = positionsAndCharges[jSlot];
                Int64 jSum = 0;
                for (int i = 0; i < iCount; ++i) {
                    const Float4 iAtom = positionsAndCharges[firstSlot + i];
                    const float r2 = squaredDistance(task.isFixed, iAtom, jAtom, shift);
                    if (r2 >= task.constants.coulombCutoff2 || (mask >> (countedBit + i) & 1) == 0) continue;
                    const float potential =
                        task.chargeScale * wholePair(&task.constants, task.form, unused, r2,
                                                     exactInverseSqrt(r2), 1, (int)(mask >> i & 1))
                                               .potential;
                    iSums[i] += fixedPotential(potential * jAtom.w);
                    jSum += fixedPotential(potential * iAtom.w);
                }
                if (jSum != 0) atomicAddInt64(sums + jSlot, jSum);
            }
        }
        for (int i = 0; i < iCount; ++i)
            atomicAddInt64(sums + firstSlot + i, iSums[i]);
    }
}

/// From the sums by slot, which it clears, to those by number. Each home atom also gets its own part.
KERNEL void collectPairPotentials(Items items, int firstHaloSlot, float selfPotential,
                                  GLOBAL const int* RESTRICT atomInSlot, GLOBAL const HaloAtom* RESTRICT halo,
                                  GLOBAL const float* RESTRICT charges, GLOBAL const int* RESTRICT numbers,
                                  GLOBAL Int64* RESTRICT bySlot, GLOBAL Int64* sums)
{
    FOR_EACH_ITEM (slot) {
        const int atom = atomInSlot[slot];
        const Int64 sum = bySlot[slot];
        bySlot[slot] = 0;
        if (slot < firstHaloSlot && atom >= 0)
            atomicAddInt64(sums + numbers[atom], sum + fixedPotential(selfPotential * charges[atom]));
        if (slot >= firstHaloSlot && sum != 0)
            atomicAddInt64(sums + halo[slot - firstHaloSlot].globalNumber, sum);
    }
}

/// For charges that the host does not know. `ofUnitCharge` has the energy under the input's split, and then
/// under a polynomial one.
KERNEL void sumSelfEnergies(Items items, Float2 ofUnitCharge,
                            GLOBAL const Float4* RESTRICT positionsAndCharges, GLOBAL Int64* totals)
{
    FOR_EACH_ITEM (chunk) {
        float squares = 0;
        UNROLL
        for (int n = 0; n < slotsInSelfChunk; ++n) {
            const float charge = positionsAndCharges[chunk * slotsInSelfChunk + n].w;
            squares += charge * charge;
        }
        addToTotal(totals, coulombEnergySlot, ofUnitCharge.x * squares);
        addToTotal(totals, splitEnergySlot, ofUnitCharge.y * squares);
    }
}

END_KERNELS
