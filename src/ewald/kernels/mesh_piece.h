#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// One plane of one rank's window, as the owner of that plane holds it.
STRUCT(MeshPiece)
{
    int arrival, departure; ///< among the messages; the second is -1 if it is not sent back
    int originY, originZ, sizeY, sizeZ;
};

/// The largest size that a point's fixed-point sum may have. One that has wrapped around is eight times as
/// large, so it or one of its neighbours lands beyond this.
enum { largestMeshSum = 1 << 29 };

FUNCTION int hasOverflowed(int sum)
{
    return (UInt)sum + largestMeshSum > 2U * largestMeshSum;
}

END_KERNELS
