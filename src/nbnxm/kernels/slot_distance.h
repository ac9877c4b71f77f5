#pragma once

#include "nbnxm/kernels/fixed_coordinates.h"
#include "nbnxm/kernels/scalar_potential.h"

BEGIN_KERNELS

/// In nm^2, of atoms and a shift as the pair forces have them.
FUNCTION float squaredDistance(int isFixed, Float4 iAtom, Float4 jAtom, Float4 shift)
{
    if (!isFixed) {
        const Float3 d = xyz(iAtom) - (xyz(jAtom) + xyz(shift));
        return SMALLEST_R2 + dot(d, d);
    }
    const Float3 d = shift.w * fixedSeparation(iAtom, fixedShifted(jAtom, shift));
    return exactSquare(d.x, d.y, d.z);
}

END_KERNELS
