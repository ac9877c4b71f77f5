// The grid that clusters are cut from, and searched in.
//
// It covers the brick [0, a.x) x [0, b.y) x [0, c.z), which holds one image of every atom whatever the
// box's shape. The atoms of each column are sorted by z and cut into clusters. A column's cells only serve
// to make the sort linear, and to find a height in it.
#pragma once

#include "gpu_utils/kernels/periodic_box.h"

BEGIN_KERNELS

STRUCT(Grid)
{
    int nx, ny, nz;
    int clusterSize;
};

/// The corners of the box round a cluster's atoms. `low.w` counts those with LJ, and `high.w` all of them.
STRUCT(ClusterBounds)
{
    Float4 low, high;
};

// On a CPU these are one instruction, and fmin and fmax are calls. If `a` is not a number they give `b`.
// clang-format off
FUNCTION float lesser(float a, float b) { return a < b ? a : b; }
FUNCTION float greater(float a, float b) { return a > b ? a : b; }
// clang-format on

/// Which of n cells holds this fraction of the brick's height. The first and last reach to infinity.
FUNCTION int cellAt(float fraction, int n)
{
    return (int)lesser(greater(fraction * (float)n, 0.0F), (float)(n - 1));
}

/// Each column has nz + 1 values in `cellStarts`: the atoms below each cell, and then all of them.
FUNCTION int firstCellOf(Grid grid, int column)
{
    return column * (grid.nz + 1);
}

/// slot / clusterSize, without a division.
FUNCTION int clusterOf(int clusterSize, int slot)
{
    return slot >> countBits((UInt)clusterSize - 1);
}

FUNCTION int clustersFor(Grid grid, int atomCount)
{
    return clusterOf(grid.clusterSize, atomCount + grid.clusterSize - 1);
}

END_KERNELS
