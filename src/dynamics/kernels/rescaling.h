#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// One act of a thermostat on a group of kinetic energy K, in kJ/mol: inflow - decay K + swing sqrt(K).
/// A rescaling adds that to K, and Nose-Hoover takes it from its friction. All zeros do nothing.
STRUCT(Rescaling)
{
    float inflow, decay, swing;
};

#define FRICTION_INTEGRAL_SCALE 0x1p40F

/// What a thermostat keeps for a group.
STRUCT(Bath)
{
    Int64 heat;             ///< that rescaling has added, in units of 1/TOTAL_SCALE kJ/mol
    Int64 frictionIntegral; ///< in units of 1/FRICTION_INTEGRAL_SCALE
    float friction;         ///< 1/ps
    /// The last act: velocities are multiplied by `scale`, and lose the share `lostKick` of the next kick.
    float scale, lostKick;
    float padding;
};

/// What stays the same through a run.
STRUCT(BathRule)
{
    int bathCount, interval;
    int isNoseHoover, chainLength;
    float period;                    ///< ps between acts
    float leastScale, greatestScale; ///< of a rescaling
};

END_KERNELS
