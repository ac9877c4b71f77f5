// Kernels with known answers, which use what the real ones rely on.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// Overwrites each vector's w with its length, and adds `scale` times that length to `sum`.
KERNEL void probe(Items items, GLOBAL Float4* vectors, GLOBAL Int64* sum, float scale)
{
    FOR_EACH_ITEM (item) {
        const Float3 vector = xyz(vectors[item]);
        const float length = rint(sqrt(dot(vector, vector)));
        vectors[item] = withW(vector, length);
        atomicAddInt64(sum, roundToInt64(scale * length));
    }
}

#if ON_HOST || defined(REPRODUCIBLE)

STRUCT(Operations)
{
    float quotient, inverse, root, inverseRoot, product, sum, fused, unfused;
};

/// No two share a product, which might keep a compiler from fusing it.
FUNCTION Operations operateOn(Float4 a)
{
    const Operations results = {
        a.x / a.y,      1.0F / a.y, sqrt(a.x), inverseSqrt(a.x), a.x * a.w, a.x + a.z, mulAdd(a.x, a.y, a.z),
        a.y * a.z + a.w};
    return results;
}

KERNEL void probeArithmetic(Items items, GLOBAL const Float4* operands, GLOBAL Operations* results)
{
    FOR_EACH_ITEM (item)
        results[item] = operateOn(operands[item]);
}

#endif

END_KERNELS
