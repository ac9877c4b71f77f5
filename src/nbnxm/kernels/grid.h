// The grid that clusters are cut from, and searched in.
//
// It covers a region of the brick [0, a.x) x [0, b.y) x [0, c.z): on one rank all of it, which holds one
// image of every atom whatever the box's shape. Atoms that stray from the region count in its outermost
// cells. The atoms of each column are sorted by z and cut into clusters. A column's cells only serve to make
// the sort linear, and to find a height in it.
#pragma once

#include "gpu_utils/kernels/periodic_box.h"

BEGIN_KERNELS

STRUCT(Grid)
{
    Float4 low, size; ///< of the region, in fractions of the brick
    int nx, ny, nz;
    int clusterSize;
};

/// A Grid's region in nm.
STRUCT(Window)
{
    Float3 origin, size, inverseSize;
};

FUNCTION Window windowOf(Grid grid, PeriodicBox box)
{
    const Window window = {makeFloat3(grid.low.x * box.a.x, grid.low.y * box.b.y, grid.low.z * box.c.z),
                           makeFloat3(grid.size.x * box.a.x, grid.size.y * box.b.y, grid.size.z * box.c.z),
                           makeFloat3(box.a.w / grid.size.x, box.b.w / grid.size.y, box.c.w / grid.size.z)};
    return window;
}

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

/// The distance between two intervals.
FUNCTION float gap(float lowA, float highA, float lowB, float highB)
{
    return greater(greater(lowA - highB, lowB - highA), 0.0F);
}

/// The distance between two boxes along each axis.
FUNCTION Float3 gapBetween(Float3 lowA, Float3 highA, Float3 lowB, Float3 highB)
{
    return makeFloat3(gap(lowA.x, highA.x, lowB.x, highB.x), gap(lowA.y, highA.y, lowB.y, highB.y),
                      gap(lowA.z, highA.z, lowB.z, highB.z));
}

/// How far a point is outside a box, along the worst axis.
FUNCTION float outside(Float3 x, Float3 low, Float3 high)
{
    const Float3 apart = gapBetween(x, x, low, high);
    return greater(greater(apart.x, apart.y), apart.z);
}

/// Which of n cells holds this fraction of the window's side. The first and last reach to infinity.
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
