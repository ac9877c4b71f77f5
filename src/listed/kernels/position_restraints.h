// Restraints that tie the one atom of a chain to a reference position. Their parameters start with an
// anchor, in fractions of the box vectors, and an offset from it in nm, which a barostat leaves alone.
#pragma once

#include "gpu_utils/kernels/nearest_image.h"
#include "listed/kernels/bonded_potentials.h"

BEGIN_KERNELS

FUNCTION Float3 vectorParameter(GLOBAL const float* p, int first)
{
    return makeFloat3(parameter(p, first), parameter(p, first + 1), parameter(p, first + 2));
}

FUNCTION Float3 productByAxis(Float3 a, Float3 b)
{
    return makeFloat3(a.x * b.x, a.y * b.y, a.z * b.z);
}

/// kx, ky, kz: the sum of k/2 d^2 over the axes
FUNCTION float harmonicWell(Float3 d, GLOBAL const float* p, Float3* force)
{
    *force = -productByAxis(vectorParameter(p, 0), d);
    return -0.5F * dot(*force, d);
}

/// R, k, and 1 or 0 for each axis: k/2 (r - |R|)^2 outside R, or inside -R, where r is measured along the
/// axes with a 1. As in GROMACS, the very centre is free.
FUNCTION float flatBottomedWell(Float3 d, GLOBAL const float* p, Float3* force)
{
    const Float3 r = productByAxis(vectorParameter(p, 2), d);
    const float inverse = inverseLength(r), radius = parameter(p, 0);
    const float beyond = dot(r, r) * inverse - fabs(radius);
    const float excess = radius >= 0 ? max(beyond, 0.0F) : dot(r, r) > 0 ? min(beyond, 0.0F) : 0;
    const float tension = parameter(p, 1) * excess;
    *force = (-tension * inverse) * r;
    return 0.5F * tension * excess;
}

STRUCT(Restraint)
{
    float energy;
    Float3 force;
    Float3 virial; ///< its diagonal: as in GROMACS, the rest is left out
};

FUNCTION Restraint restrain(int form, GLOBAL const float* p, Float3 position, PeriodicBox box)
{
    const Float3 offset = vectorParameter(p, 3);
    const Float3 d = nearestSeparation(box, translate(box, offset, vectorParameter(p, 0)), position);
    const int wellOffset = (int)restraintPlaceRows * batchSize;
    GLOBAL const float* well = p + wellOffset;
    Restraint restraint;
    restraint.energy = form == harmonicWellForm ? harmonicWell(d, well, &restraint.force)
                                                : flatBottomedWell(d, well, &restraint.force);
    // The anchor moves with the box, so the lever is the atom's position relative to it.
    restraint.virial = -0.5F * productByAxis(offset + d, restraint.force);
    return restraint;
}

END_KERNELS
