#pragma once

#include "gpu_utils/kernels/forecast.h"
#include "gpu_utils/kernels/status.h"

BEGIN_KERNELS

/// The Lambdas of one step, for kernels.
STRUCT(StepLambdas)
{
    float mass, coulomb, vdw, bonded, restraint;
    float nextBonded; ///< of the step after, whose positions the constraints of this one give
};

/// From the ring of a LambdaForecast.
FUNCTION StepLambdas lambdasNow(GLOBAL const StepLambdas* ring, GLOBAL const Status* status)
{
    return ring[forecastRow(status->step, 1)];
}

END_KERNELS
