// Sums over many threads that come out the same in any order, being fixed-point. See Totals.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

// Each total is kept in stripes, so that threads seldom meet on one cache line. The first line of the
// buffer holds the mark that a term was too large, or not a number.
enum { totalStripes = 64, totalsPerLine = 16, symmetricTensorSlots = 6 };
#define TOTAL_SCALE 0x1p24F
#define LARGEST_TERM 0x1p33F

FUNCTION int totalIndex(int slot, int stripe)
{
    return (1 + slot / totalsPerLine * totalStripes + stripe) * totalsPerLine + slot % totalsPerLine;
}

FUNCTION void refuseTerm(GLOBAL Int64* totals)
{
    totals[0] = 1;
}

/// `spread` is any number that differs between those who add to this slot at once.
FUNCTION void addToStripe(GLOBAL Int64* totals, int slot, int spread, float term)
{
    if (fabs(term) < LARGEST_TERM)
        atomicAddInt64(totals + totalIndex(slot, spread % totalStripes), roundToInt64(term * TOTAL_SCALE));
    else
        refuseTerm(totals);
}

FUNCTION void addToTotal(GLOBAL Int64* totals, int slot, float term)
{
    addToStripe(totals, slot, threadNumber(), term);
}

/// A tensor, or the symmetric part of one.
STRUCT(SymmetricTensor)
{
    float xx, yy, zz, xy, xz, yz;
};

FUNCTION SymmetricTensor zeroTensor(void)
{
    const SymmetricTensor zero = {0, 0, 0, 0, 0, 0};
    return zero;
}

/// t + a (x) b, where the sum of all such products is known to be symmetric.
FUNCTION SymmetricTensor addOuter(SymmetricTensor t, Float3 a, Float3 b)
{
    const SymmetricTensor sum = {t.xx + a.x * b.x, t.yy + a.y * b.y, t.zz + a.z * b.z,
                                 t.xy + a.x * b.y, t.xz + a.x * b.z, t.yz + a.y * b.z};
    return sum;
}

/// Takes `symmetricTensorSlots` slots.
FUNCTION void addTensorToTotal(GLOBAL Int64* totals, int firstSlot, SymmetricTensor t)
{
    addToTotal(totals, firstSlot, t.xx);
    addToTotal(totals, firstSlot + 1, t.yy);
    addToTotal(totals, firstSlot + 2, t.zz);
    addToTotal(totals, firstSlot + 3, t.xy);
    addToTotal(totals, firstSlot + 4, t.xz);
    addToTotal(totals, firstSlot + 5, t.yz);
}

/// What earlier kernels have added, in units of 1/TOTAL_SCALE.
FUNCTION Int64 fixedTotal(GLOBAL const Int64* totals, int slot)
{
    Int64 sum = 0;
    UNROLL
    for (int stripe = 0; stripe < totalStripes; ++stripe)
        sum += totals[totalIndex(slot, 0) + stripe * totalsPerLine];
    return sum;
}

FUNCTION void clearTotal(GLOBAL Int64* totals, int slot)
{
    for (int stripe = 0; stripe < totalStripes; ++stripe)
        totals[totalIndex(slot, stripe)] = 0;
}

FUNCTION int hasRefusedTerm(GLOBAL const Int64* totals)
{
    return totals[0] != 0;
}

/// A total in two halves, which leaves room for any sum over ranks: 2^32 high + low.
STRUCT(WideTotal)
{
    Int64 high, low;
    Int64 faults; ///< not zero if a term was too large, or not a number
};

FUNCTION WideTotal wideTotal(GLOBAL const Int64* totals, int slot, int firstStripe, int stripeCount)
{
    WideTotal total = {0, 0, totals[0]};
    UInt outer = 0;
    UNROLL
    for (int stripe = 0; stripe < stripeCount; ++stripe) {
        const Int64 part = totals[totalIndex(slot, firstStripe) + stripe * totalsPerLine];
        total.high += part >> 32;
        total.low += (UInt)part;
        outer |= (UInt)(part >> 32) + (1U << 30);
    }
    // A stripe that has wrapped around has most likely landed in the outer half of its range.
    total.faults += outer >> 31;
    return total;
}

END_KERNELS
