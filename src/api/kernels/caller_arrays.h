// Between a caller's arrays, of floats or of doubles, and Particles. Only the host and CUDA run these
// kernels, which is why they may use doubles.
#pragma once

#include "gpu_utils/kernels/status.h"

BEGIN_KERNELS

/// In nm. A double this large still has the resolution of a float in the box.
#define FARTHEST_POSITION 1e9

/// A Cell. Each row of `vectors` is one of the box's.
STRUCT(CellAxes)
{
    double axes[3][3], vectors[3][3];
};

/// Of each atom it rounds to floats the image in the brick, or else that nearest to its last position, so
/// that a caller who wraps an atom does not seem to move it. A position that is not a number, or is too far
/// away, raises a fault and leaves the last in its place.
KERNEL void takePositions(Items items, CellAxes cell, int wraps, int isDouble,
                          GLOBAL const void* RESTRICT from, GLOBAL Float4* RESTRICT positions,
                          GLOBAL Status* status)
{
    FOR_EACH_ITEM (atom) {
        double given[3], x[3];
        for (int k = 0; k < 3; ++k) {
            const Int64 n = (Int64)3 * atom + k;
            given[k] = isDouble ? ((GLOBAL const double*)from)[n] : ((GLOBAL const float*)from)[n];
        }
        if (!(fabs(given[0]) + fabs(given[1]) + fabs(given[2]) < FARTHEST_POSITION)) {
            raiseFault(status, positionFault, atom);
            continue;
        }
        const Float4 lastPosition = positions[atom];
        const double last[3] = {lastPosition.x, lastPosition.y, lastPosition.z};
        for (int k = 0; k < 3; ++k)
            x[k] = cell.axes[k][0] * given[0] + cell.axes[k][1] * given[1] + cell.axes[k][2] * given[2];
        UNROLL
        for (int k = 2; k >= 0; --k) {
            const double height = cell.vectors[k][k];
            const double away = x[k] - (wraps ? 0.5 * height : last[k]);
            if (fabs(away) <= 0.5 * height) continue;
            const double boxes = rint(away / height);
            for (int m = 0; m <= k; ++m)
                x[m] -= boxes * cell.vectors[k][m];
        }
        positions[atom] = makeFloat4((float)x[0], (float)x[1], (float)x[2], 0);
    }
}

/// It also copies the status to `report`, which may be in pinned memory. There is an item even if `to` is
/// null.
KERNEL void giveForces(Items items, CellAxes cell, int isDouble, GLOBAL const Float4* RESTRICT forces,
                       GLOBAL void* RESTRICT to, GLOBAL const Status* RESTRICT status,
                       GLOBAL void* RESTRICT report)
{
    FOR_EACH_ITEM (atom) {
        if (atom == 0 && report) *(GLOBAL Status*)report = *status;
        if (!to) continue;
        const Float4 f = forces[atom];
        for (int k = 0; k < 3; ++k) {
            const Int64 n = (Int64)3 * atom + k;
            const double along = cell.axes[0][k] * f.x + cell.axes[1][k] * f.y + cell.axes[2][k] * f.z;
            if (isDouble)
                ((GLOBAL double*)to)[n] = along;
            else
                ((GLOBAL float*)to)[n] = (float)along;
        }
    }
}

END_KERNELS
