#pragma once

#include "dynamics/kernels/rescaling.h"
#include "dynamics/kernels/tally.h"
#include "gpu_utils/kernels/status.h"

BEGIN_KERNELS

/// One item for each group. `rescalings` is a ring, with a row of groups for each coupling step.
KERNEL void chooseScales(Items items, int groupCount, int interval, int rowCount,
                         GLOBAL const Rescaling* RESTRICT rescalings, GLOBAL const Tally* RESTRICT tallies,
                         GLOBAL float* RESTRICT scales, GLOBAL Int64* totals, GLOBAL const Status* status)
{
    const int row = (int)(status->step / interval % rowCount);
    FOR_EACH_ITEM (group) {
        const Rescaling rescaling = rescalings[row * groupCount + group];
        const int slot = kineticSlot(group);
        const float kinetic =
            latestOf(tallies, slot) + latestOf(tallies, slot + 1) + latestOf(tallies, slot + 2);
        const float change = rescaling.inflow - rescaling.decay * kinetic + rescaling.swing * sqrt(kinetic);
        const float scale = kinetic > 0 ? sqrt(fmax(1 + change / kinetic, 0.0F)) : 1;
        scales[group] = scale;
        // The heat of the factor as rounded, lest the rounding show as drift.
        addToTotal(totals, heatSlot, (scale - 1) * (scale + 1) * kinetic);
    }
}

KERNEL void scaleVelocities(Items items, GLOBAL const int* RESTRICT groupOfAtom, int hasGroups,
                            GLOBAL const float* RESTRICT scales, GLOBAL Float4* RESTRICT velocities,
                            GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (atom) {
        const Float4 v = velocities[atom];
        velocities[atom] = withW(scales[hasGroups ? groupOfAtom[atom] : 0] * xyz(v), v.w);
    }
}

END_KERNELS
