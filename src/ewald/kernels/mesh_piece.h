#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// One plane of one rank's window, as the owner of that plane holds it.
STRUCT(MeshPiece)
{
    int begin; ///< in the buffer of pieces
    int originY, originZ, sizeY, sizeZ;
};

/// The largest size that a point's fixed-point sum may have. One that has wrapped around is eight times as
/// large, so it or one of its neighbours lands beyond this.
enum { largestMeshSum = 1 << 29 };

END_KERNELS
