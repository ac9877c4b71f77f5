// The sum, over constraints, of the square of each one's relative deviation from its length.
#pragma once

#include "dynamics/kernels/time_step.h"
#include "gpu_utils/kernels/fixed_sums.h"
#include "gpu_utils/kernels/periodic_box.h"

BEGIN_KERNELS

STRUCT(MeasuredConstraint)
{
    int from, to;
    float length; ///< nm
    LengthEnds ends;
};

/// Item n takes constraints n, n + itemCount and so on. The squares are mostly far below the unit of a total,
/// so a second slot holds what the first one leaves over.
KERNEL void sumConstraintDeviations(Items items, int itemCount, int constraintCount,
                                    GLOBAL const MeasuredConstraint* RESTRICT constraints,
                                    GLOBAL const Float4* RESTRICT positions,
                                    GLOBAL const PeriodicBox* RESTRICT periodicBox, GLOBAL Int64* totals)
{
    const PeriodicBox box = *periodicBox;
    const float largestSquare = 0x1p11F; // which keeps an item's sum within 63 bits
    const Int64 unit = (Int64)TOTAL_SCALE;
    FOR_EACH_ITEM (item) {
        Int64 sum = 0;
        for (int n = item; n < constraintCount; n += itemCount) {
            const MeasuredConstraint own = constraints[n];
            const Float3 bond = separation(box, xyz(positions[own.from]), xyz(positions[own.to]));
            const float deviation = (sqrt(dot(bond, bond)) - own.length) / own.length;
            sum += roundToInt64(fmin(deviation * deviation, largestSquare) * (TOTAL_SCALE * TOTAL_SCALE));
        }
        addFixedToTotal(totals, deviationSlot, sum / unit);
        addFixedToTotal(totals, deviationSlot + 1, sum % unit);
    }
}

END_KERNELS
