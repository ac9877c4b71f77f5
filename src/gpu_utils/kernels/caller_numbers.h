// The arrays of the library's caller, which hold floats or doubles. For the host and CUDA only.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// In nm. A double this large still has the resolution of a float in the box.
#define FARTHEST_POSITION 1e9

FUNCTION double numberAt(GLOBAL const void* array, int isDouble, Int64 index)
{
    return isDouble ? ((GLOBAL const double*)array)[index] : ((GLOBAL const float*)array)[index];
}

FUNCTION void putNumber(GLOBAL void* array, int isDouble, Int64 index, double value)
{
    if (isDouble)
        ((GLOBAL double*)array)[index] = value;
    else
        ((GLOBAL float*)array)[index] = (float)value;
}

END_KERNELS
