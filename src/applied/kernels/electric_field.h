#pragma once

#include "gpu_utils/kernels/forecast.h"

BEGIN_KERNELS

/// The forecast has each step's force on a unit charge, in kJ/mol/nm.
KERNEL void addFieldForces(Items items, GLOBAL const Float4* RESTRICT forecast,
                           GLOBAL const float* RESTRICT charges, GLOBAL Float4* RESTRICT forces,
                           GLOBAL const Status* status)
{
    const Float3 field = xyz(forecast[forecastRow(status->step, 1)]);
    FOR_EACH_ITEM (atom)
        forces[atom] = withW(xyz(forces[atom]) + charges[atom] * field, 0);
}

END_KERNELS
