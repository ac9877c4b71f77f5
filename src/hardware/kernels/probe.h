// A kernel with a known answer, which uses what the real ones rely on.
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

END_KERNELS
