#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

#define HALF_TURN 3.14159265F

/// Stands in for a squared length or area of zero, where one divides by it.
#define NEXT_TO_NOTHING 1e-30F

/// atan2 to float precision, without a branch or a call. It is 0 at the origin.
FUNCTION float arctangent(float y, float x)
{
    const float t = min(fabs(x), fabs(y)) / max(max(fabs(x), fabs(y)), NEXT_TO_NOTHING);
    // A minimax fit of atan t on [0, 1], with a relative error of 1.7e-8.
    const float s = t * t;
    const float low = -0.333331527F + s * (0.199937728F + s * (-0.142110553F + s * 0.106660048F));
    const float high = -0.0755221464F + s * (0.0432118652F + s * (-0.0163679308F + s * 0.00292069296F));
    const float inOctant = t + t * s * (low + (s * s) * (s * s) * high);
    const float inQuadrant = fabs(y) > fabs(x) ? 0.5F * HALF_TURN - inOctant : inOctant;
    const float inHalf = x < 0 ? HALF_TURN - inQuadrant : inQuadrant;
    return y < 0 ? -inHalf : inHalf;
}

END_KERNELS
