// Sums whose terms are rounded to fixed point one by one. They come out the same however the terms are shared
// out among items, threads and ranks. All are in units of 1/TOTAL_SCALE.
#pragma once

#include "gpu_utils/kernels/status.h"
#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

/// A term on its way to `totals`, which are marked if it is too large or not a number. The sum of 64 fits.
FUNCTION Int64 fixedTerm(GLOBAL Int64* totals, float term)
{
    if (fabs(term) < LARGEST_TERM) return roundToInt64(term * TOTAL_SCALE);
    totals[0] = 1;
    return 0;
}

FUNCTION void addFixedToTotal(GLOBAL Int64* totals, int slot, Int64 sum)
{
    atomicAddInt64(totals + totalIndex(slot, threadNumber() % totalStripes), sum);
}

/// A SymmetricTensor.
STRUCT(FixedTensor)
{
    Int64 xx, yy, zz, xy, xz, yz;
};

FUNCTION FixedTensor zeroFixedTensor(void)
{
    const FixedTensor zero = {0, 0, 0, 0, 0, 0};
    return zero;
}

FUNCTION FixedTensor addTensorTerm(GLOBAL Int64* totals, FixedTensor sum, SymmetricTensor t)
{
    const FixedTensor next = {sum.xx + fixedTerm(totals, t.xx), sum.yy + fixedTerm(totals, t.yy),
                              sum.zz + fixedTerm(totals, t.zz), sum.xy + fixedTerm(totals, t.xy),
                              sum.xz + fixedTerm(totals, t.xz), sum.yz + fixedTerm(totals, t.yz)};
    return next;
}

FUNCTION void addFixedTensorToTotal(GLOBAL Int64* totals, int firstSlot, FixedTensor sum)
{
    addFixedToTotal(totals, firstSlot, sum.xx);
    addFixedToTotal(totals, firstSlot + 1, sum.yy);
    addFixedToTotal(totals, firstSlot + 2, sum.zz);
    addFixedToTotal(totals, firstSlot + 3, sum.xy);
    addFixedToTotal(totals, firstSlot + 4, sum.xz);
    addFixedToTotal(totals, firstSlot + 5, sum.yz);
}

/// The forces on one atom that a reproducible run has yet to add to Particles::forces. In kJ/mol/nm.
STRUCT(ForceSum)
{
    Int64 x, y, z;
};

FUNCTION ForceSum addForceSums(ForceSum a, ForceSum b)
{
    const ForceSum sum = {a.x + b.x, a.y + b.y, a.z + b.z};
    return sum;
}

/// Where an atom's sum lies if many threads add to those of a few neighbours: a GPU's cache does the atomic
/// adds of one region one after another. There are `scatteredCount` places.
FUNCTION int scatteredPlace(int atom, int atomCount)
{
    return ON_HOST ? atom : (atom & 63) * ((atomCount + 63) >> 6) + (atom >> 6);
}

FUNCTION int scatteredCount(int atomCount)
{
    return (atomCount + 63) / 64 * 64;
}

FUNCTION Float3 forceOfSum(ForceSum sum)
{
    return (1 / TOTAL_SCALE) * makeFloat3((float)sum.x, (float)sum.y, (float)sum.z);
}

/// A force that is too large, or not a number, is a fault.
FUNCTION ForceSum addForceTerm(ForceSum sum, Float3 force, int atom, GLOBAL Status* status)
{
    if (!(dot(force, force) < LARGEST_TERM * LARGEST_TERM)) {
        raiseFault(status, forceFault, atom);
        return sum;
    }
    const ForceSum term = {roundToInt64(force.x * TOTAL_SCALE), roundToInt64(force.y * TOTAL_SCALE),
                           roundToInt64(force.z * TOTAL_SCALE)};
    return addForceSums(sum, term);
}

END_KERNELS
