// Where the search looks for a cluster's partners: first the shifts, then the columns of each, then the
// clusters of each column.
#pragma once

#include "nbnxm/kernels/grid.h"
#include "nbnxm/kernels/list_layout.h"

BEGIN_KERNELS

/// What the lists need, or have room for.
STRUCT(ListSizes)
{
    Int64 clusterPairs, entries;
};

/// How far to search, and for which clusters.
STRUCT(Scope)
{
    float radius;         ///< nm
    float stray;          ///< nm; no home atom is further out of the grid's window
    int firstHaloCluster; ///< a cluster
};

/// A cluster that looks for partners.
STRUCT(Seeker)
{
    int cluster, isInHalo;
    ClusterBounds bounds;
    Grid grid;
    Window window;
    float slack; ///< nm; rounding can leave an atom this far outside the cell that it was counted in
    float reach, stray;
};

FUNCTION Seeker makeSeeker(int cluster, ClusterBounds bounds, Scope scope, Grid grid, PeriodicBox box)
{
    const float slack = 1e-5F * (box.a.x + box.b.y + box.c.z);
    const Seeker seeker = {cluster,
                           (int)(cluster >= scope.firstHaloCluster),
                           bounds,
                           grid,
                           windowOf(grid, box),
                           slack,
                           scope.radius + slack,
                           scope.stray};
    return seeker;
}

/// A halo cluster meets only the shifts that it was sent for.
FUNCTION int mayMeet(const Seeker* s, Scope scope, GLOBAL const ShiftSet* haloShifts, int shift)
{
    return !s->isInHalo ||
           (haloShifts[s->cluster - scope.firstHaloCluster].words[shift / 32] >> shift % 32 & 1) != 0;
}

STRUCT(Columns)
{
    int firstX, firstY, countX, countY;
};

/// Those that may hold a partner that is shifted by `offset`.
FUNCTION Columns columnsInReach(const Seeker* s, Float3 offset)
{
    const Float3 low = xyz(s->bounds.low) - offset - s->window.origin;
    const Float3 high = xyz(s->bounds.high) - offset - s->window.origin;
    const Float3 size = s->window.size, perSize = s->window.inverseSize;
    const float fromX = s->isInHalo ? low.x - s->reach : 0.5F * (low.x + high.x) - s->slack;
    Columns columns = {0, 0, 0, 0};
    if (gap(low.z, high.z, 0, size.z) > s->reach + s->stray ||
        gap(low.y, high.y, 0, size.y) > s->reach + s->stray || fromX > size.x + s->stray ||
        high.x + s->reach < -s->stray)
        return columns;
    columns.firstX = cellAt(fromX * perSize.x, s->grid.nx);
    columns.firstY = cellAt((low.y - s->reach) * perSize.y, s->grid.ny);
    columns.countX = cellAt((high.x + s->reach) * perSize.x, s->grid.nx) + 1 - columns.firstX;
    columns.countY = cellAt((high.y + s->reach) * perSize.y, s->grid.ny) + 1 - columns.firstY;
    return columns;
}

/// The distance from an interval to one of n cells in a row, the outermost of which hold the strays.
FUNCTION float gapToCell(float low, float high, int cell, int n, float width, float stray)
{
    return gap(low, high, cell == 0 ? -stray : (float)cell * width,
               (float)(cell + 1) * width + (cell == n - 1 ? stray : 0.0F));
}

/// The clusters of a column that may be partners.
FUNCTION Items clustersInReach(const Seeker* s, Float3 offset, int x, int y, GLOBAL const int* columnStarts,
                               GLOBAL const int* cellStarts)
{
    const Grid grid = s->grid;
    const Float3 low = xyz(s->bounds.low) - offset - s->window.origin;
    const Float3 high = xyz(s->bounds.high) - offset - s->window.origin;
    const float toX = gapToCell(low.x, high.x, x, grid.nx, s->window.size.x / (float)grid.nx, s->stray);
    const float toY = gapToCell(low.y, high.y, y, grid.ny, s->window.size.y / (float)grid.ny, s->stray);
    const float spare2 = s->reach * s->reach - toX * toX - toY * toY;
    Items clusters = {0, 0};
    if (spare2 < 0) return clusters;
    const int column = x * grid.ny + y;
    GLOBAL const int* starts = cellStarts + firstCellOf(grid, column);
    const int begin = starts[cellAt((low.z - sqrt(spare2)) * s->window.inverseSize.z, grid.nz)];
    const int end = starts[cellAt((high.z + sqrt(spare2)) * s->window.inverseSize.z, grid.nz) + 1];
    if (begin == end) return clusters;
    clusters.begin = clusterOf(grid.clusterSize, columnStarts[column] + begin);
    clusters.end = clusterOf(grid.clusterSize, columnStarts[column] + end - 1) + 1;
    return clusters;
}

/// Whether the seeker's row lists cluster j. Of two home clusters, the one whose centre has the lower x lists
/// the other, so rows are about equally long. From the other's side `lead` has exactly the opposite sign.
FUNCTION int isPartner(const Seeker* s, int j, ClusterBounds other, int shift, Float3 offset)
{
    const ClusterBounds own = s->bounds;
    const Float3 apart =
        gapBetween(xyz(own.low) - offset, xyz(own.high) - offset, xyz(other.low), xyz(other.high));
    const float lead = ((other.low.x + other.high.x) - (own.low.x + own.high.x)) + 2 * offset.x;
    const int winsTie = j == s->cluster ? shift >= centralShift : j > s->cluster;
    return (int)(dot(apart, apart) < s->reach * s->reach) &
           (s->isInHalo | (int)(lead > 0) | ((int)(lead == 0) & winsTie));
}

FUNCTION ClusterPair pairWith(UInt firstEntry, ClusterBounds other)
{
    const int withLj = 1 << (int)other.low.w, all = 1 << (int)other.high.w;
    const ClusterPair pair = {firstEntry, (unsigned char)(withLj - 1), (unsigned char)(all - withLj), 0, 0};
    return pair;
}

/// Moves a pair's marked j-atoms to `masked`, out of pruning's way, and returns how many they are.
FUNCTION int moveMaskedAtoms(GLOBAL ClusterPair* pair, GLOBAL UInt* masked)
{
    int count = 0;
    pair->withLj &= ~pair->masked;
    pair->withoutLj &= ~pair->masked;
    for (UInt atoms = pair->masked; atoms != 0; atoms &= atoms - 1)
        masked[count++] = pair->firstEntry + countBits(~atoms & (atoms - 1));
    return count;
}

/// The i-atoms, from `firstSlot` on, whose row counts their pairs with a j-atom. Within the cluster itself, a
/// pair is counted from its later atom only.
FUNCTION UInt countedAtoms(UInt entry, int firstSlot, int clusterSize)
{
    return (1U << min(entry - makeEntry(firstSlot, centralShift), (UInt)clusterSize)) - 1;
}

END_KERNELS
