// Fixed-point sums over the atoms of all ranks. See PooledSums.
#pragma once

#include "comm/kernels/mail.h"

BEGIN_KERNELS

/// A buffer has `partCount` parts of each of `slotCount` sums, one part after another.
STRUCT(SumParts)
{
    int slotCount, partCount;
};

/// A term that is too large, or not a number, belongs to a system that is blowing up, which others will
/// notice.
FUNCTION Int64 pooledTerm(float term)
{
    return fabs(term) < 0x1p20F ? roundToInt64(0x1p40F * term) : 0;
}

/// `spread` is any number that differs between those who add to this slot at once.
FUNCTION void addToPool(GLOBAL Int64* parts, SumParts shape, int slot, int spread, Int64 sum)
{
    const int place = spread % shape.partCount * shape.slotCount + slot;
    if (sum != 0) atomicAddInt64(parts + place, sum);
}

enum { slotsInBundle = 8 };

/// Gives the sums of one bundle of slots, and clears their parts.
FUNCTION void takeBundle(GLOBAL Int64* parts, SumParts shape, int bundle, Int64* sums)
{
    UNROLL
    for (int k = 0; k < slotsInBundle; ++k)
        sums[k] = 0;
    const int first = bundle * slotsInBundle, end = shape.partCount * shape.slotCount;
    for (int place = first; place < end; place += shape.slotCount) {
        UNROLL
        for (int k = 0; k < slotsInBundle; ++k)
            sums[k] += parts[place + k];
    }
    for (int place = first; place < end; place += shape.slotCount) {
        UNROLL
        for (int k = 0; k < slotsInBundle; ++k)
            parts[place + k] = 0;
    }
}

FUNCTION void takeFromPool(GLOBAL Int64* parts, SumParts shape, int bundle, float* sums)
{
    Int64 fixed[slotsInBundle];
    takeBundle(parts, shape, bundle, fixed);
    UNROLL
    for (int k = 0; k < slotsInBundle; ++k)
        sums[k] = 0x1p-40F * (float)fixed[k];
}

/// Each item sends this rank's sums of one bundle to every rank.
KERNEL void sendToPool(Items items, SumParts shape, int rankCount, GLOBAL Int64* RESTRICT parts,
                       GLOBAL const Routing* RESTRICT routing, GLOBAL void* mail)
{
    FOR_EACH_ITEM (bundle) {
        Int64 sums[slotsInBundle];
        takeBundle(parts, shape, bundle, sums);
        for (int rank = 0; rank < rankCount; ++rank) {
            GLOBAL Int64* sent = OUTGOING(Int64, rank * shape.slotCount + bundle * slotsInBundle);
            for (int k = 0; k < slotsInBundle; ++k)
                sent[k] = sums[k];
        }
    }
}

END_KERNELS
