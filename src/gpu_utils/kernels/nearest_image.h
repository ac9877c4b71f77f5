#pragma once

#include "gpu_utils/kernels/periodic_box.h"

BEGIN_KERNELS

/// Whether `separation` will do for all distances whose square is below `reach2`.
FUNCTION int isBrickEnough(PeriodicBox box, float reach2)
{
    const float smallestHeight = min(box.a.x, min(box.b.y, box.c.z));
    return 4 * reach2 < smallestHeight * smallestHeight || (box.b.x == 0 && box.c.x == 0 && box.c.y == 0);
}

/// As `separation`, but also beyond half a height of a box that leans.
FUNCTION Float3 nearestSeparation(PeriodicBox box, Float3 from, Float3 to)
{
    const Float3 inBrick = separation(box, from, to);
    if (isBrickEnough(box, dot(inBrick, inBrick))) return inBrick;

    Float3 nearest = inBrick;
    for (int c = -1; c <= 1; ++c)
        for (int b = -1; b <= 1; ++b) {
            Float3 d = inBrick + (float)c * xyz(box.c);
            d += ((float)b - rint(d.y * box.b.w)) * xyz(box.b);
            d -= rint(d.x * box.a.w) * xyz(box.a);
            if (dot(d, d) < dot(nearest, nearest)) nearest = d;
        }
    return nearest;
}

END_KERNELS
