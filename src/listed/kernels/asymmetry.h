// Totals keep the upper triangle of a virial. If forces have a net torque, the lower one differs from it, and
// three more slots hold by how much.
#pragma once

#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

enum { asymmetrySlots = 3 };

/// For the virial of a force on a link. The slots are those of yx, zx and zy.
FUNCTION void addAsymmetry(GLOBAL Int64* totals, int firstSlot, Float3 link, Float3 force)
{
    const Float3 torque = cross(link, force);
    addToTotal(totals, firstSlot, 0.5F * torque.z);
    addToTotal(totals, firstSlot + 1, -0.5F * torque.y);
    addToTotal(totals, firstSlot + 2, 0.5F * torque.x);
}

END_KERNELS
