#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// The x whose product with each of three `rows` is that component of `b`, by Cramer's rule. It is zero if
/// the rows are not independent.
FUNCTION Float3 solveThree(const Float3* rows, Float3 b)
{
    const Float3 first = cross(rows[1], rows[2]);
    const float determinant = dot(rows[0], first);
    return (determinant != 0 ? 1 / determinant : 0) *
           (b.x * first + b.y * cross(rows[2], rows[0]) + b.z * cross(rows[0], rows[1]));
}

END_KERNELS
