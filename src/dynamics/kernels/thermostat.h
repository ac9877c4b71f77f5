#pragma once

#include "dynamics/kernels/atom_traits.h"
#include "dynamics/kernels/rescaling.h"
#include "dynamics/kernels/tally.h"
#include "gpu_utils/kernels/forecast.h"

BEGIN_KERNELS

FUNCTION Bath rescaleBy(BathRule rule, Bath bath, float kinetic, float change)
{
    const float wanted = kinetic > 0 ? sqrt(fmax(1 + change / kinetic, 0.0F)) : 1;
    bath.scale = fmin(fmax(wanted, rule.leastScale), rule.greatestScale);
    // The heat of the factor as rounded, lest the rounding show as drift.
    bath.heat += roundToInt64((bath.scale - 1) * (bath.scale + 1) * kinetic * TOTAL_SCALE);
    return bath;
}

/// The friction acts on the mean of the velocities before and after the kick, which makes the step
/// reversible: v' = v + kick - f (v + v'), with f half the friction times the period.
FUNCTION Bath lowerFrictionBy(BathRule rule, Bath bath, float change)
{
    bath.frictionIntegral +=
        roundToInt64(rule.period * (bath.friction - 0.5F * change) * FRICTION_INTEGRAL_SCALE);
    bath.friction -= change;
    const float f = 0.5F * rule.period * bath.friction;
    bath.lostKick = f / (1 + f);
    bath.scale = 1 - 2 * bath.lostKick;
    return bath;
}

FUNCTION float kineticOfBath(GLOBAL const Tally* tallies, int group)
{
    const int slot = kineticSlot(group);
    return latestOf(tallies, slot) + latestOf(tallies, slot + 1) + latestOf(tallies, slot + 2);
}

FUNCTION float changeBy(Rescaling rescaling, float kinetic)
{
    return rescaling.inflow - rescaling.decay * kinetic + rescaling.swing * sqrt(kinetic);
}

/// One item for each group.
KERNEL void chooseScales(Items items, BathRule rule, GLOBAL const Rescaling* RESTRICT forecast,
                         GLOBAL const Tally* RESTRICT tallies, GLOBAL Bath* RESTRICT baths,
                         GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    const int row = forecastRow(status->step, rule.interval);
    FOR_EACH_ITEM (group) {
        const float kinetic = kineticOfBath(tallies, group);
        const float change = changeBy(forecast[row * rule.bathCount + group], kinetic);
        if (rule.isNoseHoover)
            baths[group] = lowerFrictionBy(rule, baths[group], change);
        else
            baths[group] = rescaleBy(rule, baths[group], kinetic, change);
    }
}

KERNEL void scaleVelocities(Items items, float dt, GLOBAL const int* RESTRICT traits,
                            GLOBAL const Bath* RESTRICT baths, GLOBAL const Float4* RESTRICT forces,
                            GLOBAL Float4* RESTRICT velocities, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (atom) {
        GLOBAL const Bath* bath = baths + bathOf(traits[atom]);
        const Float4 v = velocities[atom];
        Float3 scaled = bath->scale * xyz(v);
        if (bath->lostKick != 0) scaled -= (bath->lostKick * dt * v.w) * xyz(forces[atom]);
        velocities[atom] = withW(scaled, v.w);
    }
}

END_KERNELS
