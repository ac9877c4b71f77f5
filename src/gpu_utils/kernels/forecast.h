#pragma once

#include "gpu_utils/kernels/status.h"

BEGIN_KERNELS

enum { forecastRows = 128 };

/// The row of a Forecast that holds a step, which in a rerun may be negative.
FUNCTION int forecastRow(Int64 step, int interval)
{
    return (int)(step / interval & (forecastRows - 1));
}

END_KERNELS
