// Under -reprod no compiler fuses a multiplication with an addition. A small system's step waits for the
// arithmetic of its constraints, so that is fused by hand.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// a + s b
FUNCTION Float3 plusScaled(Float3 a, float s, Float3 b)
{
    return makeFloat3(mulAdd(s, b.x, a.x), mulAdd(s, b.y, a.y), mulAdd(s, b.z, a.z));
}

/// a b + c d
FUNCTION float twoProducts(float a, float b, float c, float d)
{
    return mulAdd(a, b, c * d);
}

FUNCTION float fusedDot(Float3 a, Float3 b)
{
    return mulAdd(a.z, b.z, twoProducts(a.y, b.y, a.x, b.x));
}

FUNCTION Float3 fusedCross(Float3 a, Float3 b)
{
    return makeFloat3(twoProducts(a.y, b.z, -a.z, b.y), twoProducts(a.z, b.x, -a.x, b.z),
                      twoProducts(a.x, b.y, -a.y, b.x));
}

END_KERNELS
