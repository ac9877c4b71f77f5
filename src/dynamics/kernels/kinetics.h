// Sums over the velocities, and the removal of their mean.
#pragma once

#include "dynamics/kernels/tally.h"
#include "gpu_utils/kernels/status.h"

BEGIN_KERNELS

KERNEL void sumMotion(Items items, GLOBAL const AtomRun* RESTRICT runs,
                      GLOBAL const Float4* RESTRICT velocities, GLOBAL Int64* totals)
{
    FOR_EACH_ITEM (item) {
        const AtomRun run = runs[item];
        Float3 momentum = makeFloat3(0, 0, 0);
        SymmetricTensor kinetic = zeroTensor();
        for (int atom = run.begin; atom < run.end; ++atom) {
            const Float4 v = velocities[atom];
            const Float3 p = (v.w > 0 ? 1 / v.w : 0) * xyz(v);
            momentum += p;
            kinetic = addOuter(kinetic, 0.5F * p, xyz(v));
        }
        addToTotal(totals, momentumSlot, momentum.x);
        addToTotal(totals, momentumSlot + 1, momentum.y);
        addToTotal(totals, momentumSlot + 2, momentum.z);
        addTensorToTotal(totals, kineticSlot(run.group), kinetic);
    }
}

/// Moves each total into its tally, and clears it for the next measurement.
KERNEL void takeTallies(Items items, GLOBAL Int64* totals, GLOBAL Tally* RESTRICT tallies,
                        GLOBAL Status* status)
{
    FOR_EACH_ITEM (slot) {
        if (hasRefusedTerm(totals)) raiseFault(status, positionFault, noAtom);
        tallies[slot].previous = tallies[slot].latest;
        tallies[slot].latest = fixedTotal(totals, slot);
        if (slot != heatSlot) clearTotal(totals, slot);
    }
}

KERNEL void stopCentreOfMass(Items items, float inverseTotalMass, GLOBAL const Tally* RESTRICT tallies,
                             GLOBAL Float4* RESTRICT velocities, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    const Float3 mean =
        inverseTotalMass * makeFloat3(latestOf(tallies, momentumSlot), latestOf(tallies, momentumSlot + 1),
                                      latestOf(tallies, momentumSlot + 2));
    FOR_EACH_ITEM (atom) {
        const Float4 v = velocities[atom];
        if (v.w > 0) velocities[atom] = withW(xyz(v) - mean, v.w);
    }
}

END_KERNELS
