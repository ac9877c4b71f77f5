#pragma once

#include "gpu_utils/kernels/periodic_box.h"

BEGIN_KERNELS

/// After the momenta come sums by mass: of v less deform's flow, or of 2 v.x cos(2 pi z / height); then of 1.
enum { flowSlots = 4 };

/// A run has only one of the three.
STRUCT(Drive)
{
    PeriodicBox boxVelocity; ///< nm/ps, with each w unused
    float cosine, dt;        ///< nm/ps^2, ps
    float friction;          ///< 1/ps: times a velocity, the acceleration that keeps it up against sd
    int hasGroups, bathCount, flowSlot, padding[2];
};

END_KERNELS
