// The energy of a pull coordinate, and the force along it.
#pragma once

#include "gpu_utils/kernels/arctangent.h"
#include "pull/kernels/layout.h"

BEGIN_KERNELS

/// Returns minus the derivative of the energy by the value. Constraints and external potentials have none
/// here.
FUNCTION float applyPotential(GLOBAL const CoordinatePlan* plan, float value, float reference, float lambda,
                              int wantsEnergies, GLOBAL Int64* totals)
{
    const int type = plan->type;
    if (type == constraintPull || type == externalPull) return 0;
    // Adding zero turns -0 into +0. Back ends disagree on which of the two `max` and `min` give.
    float deviation = value - reference + 0.0F;
    if (plan->geometry == dihedralGeometry) deviation -= 2 * HALF_TURN * rint(deviation / (2 * HALF_TURN));
    if (type == flatBottomPull) deviation = max(deviation, 0.0F);
    if (type == flatBottomHighPull) deviation = min(deviation, 0.0F);

    const float k = plan->forceConstant + lambda * plan->growth;
    const float energyOverK = type == constantPull ? value : 0.5F * deviation * deviation;
    if (wantsEnergies) {
        addToTotal(totals, pullEnergySlot, k * energyOverK);
        addToTotal(totals, pullSlopeSlot, plan->growth * energyOverK);
    }
    return type == constantPull ? -k : -k * deviation;
}

/// Adds -1/2 F (x) r, for a force on the far end of a vector and its opposite on the near end.
FUNCTION void addPullVirial(GLOBAL Int64* totals, Float3 vector, Float3 force)
{
    const Float3 quarter = -0.25F * force, torque = cross(vector, force);
    addTensorToTotal(totals, pullVirialSlot,
                     addOuter(addOuter(zeroTensor(), quarter, vector), vector, quarter));
    addToTotal(totals, pullTorqueSlot, torque.x);
    addToTotal(totals, pullTorqueSlot + 1, torque.y);
    addToTotal(totals, pullTorqueSlot + 2, torque.z);
}

END_KERNELS
