// An atom's heat is its m v^2 / kT. At equilibrium that has a mean of 1 for each degree of freedom, and its
// square a mean of at most 5. The squares tell of a shock or a flow, in which a few atoms hold most of the
// energy.
#pragma once

#include "gpu_utils/kernels/fixed_sums.h"

BEGIN_KERNELS

/// At equilibrium, fewer than one atom in 10^13 has more.
#define MOST_HEAT 64.0F

enum { heatSlot, squaredHeatSlot, heatSlotCount };

/// A velocity's w is the atom's inverse mass.
FUNCTION float twiceKineticEnergy(Float4 velocity)
{
    return velocity.w > 0 ? dot(xyz(velocity), xyz(velocity)) / velocity.w : 0;
}

/// Raises `staleListFault` if one atom's heat is too high. Item n takes atoms n, n + itemCount and so on.
KERNEL void sumHeat(Items items, int itemCount, int atomCount, float inverseKT,
                    GLOBAL const Float4* RESTRICT velocities, GLOBAL Int64* totals, GLOBAL Status* status)
{
    Int64 heats = 0, squares = 0;
    float most = 0;
    FOR_EACH_ITEM (item) {
        float ownHeats = 0, ownSquares = 0;
        for (int atom = item; atom < atomCount; atom += itemCount) {
            const float heat = fmin(inverseKT * twiceKineticEnergy(velocities[atom]), MOST_HEAT);
            most = fmax(most, heat);
            ownHeats += heat;
            ownSquares += heat * heat;
        }
        heats += fixedTerm(totals, ownHeats);
        squares += fixedTerm(totals, ownSquares);
    }
    if (most == 0) return;
    addFixedToTotal(totals, heatSlot, heats);
    addFixedToTotal(totals, squaredHeatSlot, squares);
    if (most >= MOST_HEAT) raiseFault(status, staleListFault, noAtom);
}

/// An item for each slot, which it clears. Raises `staleListFault` if the sum was above its limit.
KERNEL void judgeHeat(Items items, Float2 limits, GLOBAL Int64* totals, GLOBAL Status* status)
{
    FOR_EACH_ITEM (slot) {
        const float sum = (float)fixedTotal(totals, slot) / TOTAL_SCALE;
        clearTotal(totals, slot);
        if (sum > (slot == heatSlot ? limits.x : limits.y)) raiseFault(status, staleListFault, noAtom);
    }
}

END_KERNELS
