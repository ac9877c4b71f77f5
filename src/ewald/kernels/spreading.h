// From atoms to the mesh, on a GPU. A group takes consecutive slots of an AtomOrder, whose atoms are close
// together, and sums them in shared memory, on the smallest block of the mesh that they touch. That saves
// three in four of the cache's atomic operations. Atoms that are too far apart for that add to the mesh
// itself; the sums are the same.
//
// An atom has `spreadLanes` threads, which take its points along z in turn.
#pragma once

#include "ewald/kernels/atoms.h"

enum { tileRoom = 4608, mostTileRows = 256, spreadThreads = spreadLanes * atomsSpreadTogether };

/// In the range from -period/2 to period/2.
FUNCTION int offsetFrom(int anchor, int point, int period)
{
    return wrapped(wrapped(point - anchor + period, period) + period / 2, period) - period / 2;
}

/// For a dividend of up to a few hundred. It takes a fifth of the instructions of a division of integers.
FUNCTION int smallQuotient(int dividend, int divisor)
{
    const float root = inverseSqrt((float)divisor);
    return (int)(((float)dividend + 0.5F) * root * root);
}

FUNCTION Int4 firstPoints(Float3 u, MeshWindow w)
{
    return makeInt4(firstPoint(ORDER, u.x, w.mesh.x, w.origin.x, w.size.x),
                    firstPoint(ORDER, u.y, w.mesh.y, w.origin.y, w.size.y),
                    firstPoint(ORDER, u.z, w.mesh.z, w.origin.z, w.size.z), 0);
}

/// Of the nth point of a layer, which has this weight along z.
FUNCTION int shareAt(const Splines* s, int n, float weight)
{
    return roundToInt(weight * laneOf(s->weights[n / ORDER], alongX) * laneOf(s->weights[n % ORDER], alongY));
}

/// The weight of this lane's layer among the `spreadLanes` from k on.
FUNCTION float weightAlongZ(const Splines* s, int k, int lane)
{
    return laneOf(lane == 0 ? s->weights[k] : s->weights[min(k + 1, ORDER - 1)], alongZ);
}

/// Adds a lane's layers of an atom to the mesh itself.
FUNCTION void spreadDirectly(const Splines* s, int lane, float source, GLOBAL int* sums)
{
    UNROLL
    for (int k = 0; k < ORDER; k += spreadLanes) {
        if (k + lane >= ORDER) break;
        const float weight = source * weightAlongZ(s, k, lane);
        const int column = lane == 0 ? s->columns[k] : s->columns[min(k + 1, ORDER - 1)];
        UNROLL
        for (int n = 0; n < ORDER * ORDER; ++n)
            atomicAddInt(sums + (s->planes[n / ORDER] + s->rows[n % ORDER] + column), shareAt(s, n, weight));
    }
}

/// The `changes` go to `changeSums` from `firstChange` on, unless `changeScale` is zero.
GROUP_KERNEL(spreadThreads)
void spreadOnMesh(int slotCount, MeshWindow whole, GLOBAL const MeshWindow* RESTRICT own, float scale,
                  float sourcePerCharge, GLOBAL const PeriodicBox* RESTRICT box,
                  GLOBAL const int* RESTRICT atomInSlot, GLOBAL const Float4* RESTRICT positions,
                  GLOBAL const float* RESTRICT sources, GLOBAL int* sums, float changeScale,
                  GLOBAL const float* RESTRICT changes, GLOBAL int* changeSums, int firstChange)
{
    SHARED Int4 quads[tileRoom / 4];
    LOCAL int* tile = (LOCAL int*)quads;
    SHARED int rowStarts[mostTileRows]; ///< in the window
    SHARED Int4 ofFirstAtom;
    SHARED int extents[6]; ///< the greatest offsets from the group's first atom, and then the negated least
    const MeshWindow w = WINDOW(whole, own);
    const int thread = placeInGroup(), lane = thread % spreadLanes;
    const int slot = groupNumber() * atomsSpreadTogether + thread / spreadLanes;
    const Float4 atom = atomOnMesh(slot, slotCount, sourcePerCharge, atomInSlot, positions, sources);
    const float source = scale * atom.w,
                change = changeScale * changeOnMesh(slot, slotCount, atomInSlot, changes);
    const Float3 u = meshCoordinates(*box, w.mesh, atom);
    const Int4 first = firstPoints(u, w);
    if (thread == 0) ofFirstAtom = first;
    if (thread < 6) extents[thread] = 0;
    syncGroup();

    const Int4 anchor = ofFirstAtom;
    const int x = offsetFrom(anchor.x, first.x, w.mesh.x), y = offsetFrom(anchor.y, first.y, w.mesh.y),
              z = offsetFrom(anchor.z, first.z, w.mesh.z);
    if (source != 0) {
        const int sign = lane == 0 ? 1 : -1, first = 3 * lane;
        atomicMaxShared(extents + first, sign * x);
        atomicMaxShared(extents + first + 1, sign * y);
        atomicMaxShared(extents + first + 2, sign * z);
    }
    syncGroup();

    const Int4 low = makeInt4(-extents[3], -extents[4], -extents[5], 0);
    const Int4 size =
        makeInt4(extents[0] - low.x + ORDER, extents[1] - low.y + ORDER, (extents[2] - low.z + ORDER) | 1, 0);
    const int fits = size.x <= w.mesh.x && size.y <= w.mesh.y &&
                     size.z <= min(2 * w.mesh.z, (int)spreadThreads) && max(size.x, size.y) <= mostTileRows &&
                     size.x * size.y <= mostTileRows && size.x * size.y * size.z <= tileRoom;
    const int rowCount = fits ? size.x * size.y : 0, pointCount = rowCount * size.z;
    NO_UNROLL
    for (int quad = thread; 4 * quad < pointCount; quad += spreadThreads)
        quads[quad] = makeInt4(0, 0, 0, 0);
    const Int4 origin = makeInt4(wrapped(anchor.x + low.x + w.mesh.x, w.mesh.x),
                                 wrapped(anchor.y + low.y + w.mesh.y, w.mesh.y),
                                 wrapped(anchor.z + low.z + w.mesh.z, w.mesh.z), 0);
    NO_UNROLL
    for (int row = thread; row < rowCount; row += spreadThreads) {
        const int plane = smallQuotient(row, size.y);
        rowStarts[row] = (wrapped(origin.x + plane, w.mesh.x) * w.size.y +
                          wrapped(origin.y + row - plane * size.y, w.mesh.y)) *
                         w.size.z;
    }
    syncGroup();

    if (source != 0 || (HAS_CHANGES && change != 0)) {
        Splines s;
        findSplines(ORDER, u, w, &s);
        if (HAS_CHANGES && change != 0) spreadDirectly(&s, lane, change, changeSums + firstChange);
        if (source != 0 && !fits) spreadDirectly(&s, lane, source, sums);
        const int corner = ((x - low.x) * size.y + y - low.y) * size.z + z - low.z + lane;
        UNROLL
        for (int k = 0; k < ORDER; k += spreadLanes) {
            if (source == 0 || !fits || k + lane >= ORDER) break;
            const float weight = source * weightAlongZ(&s, k, lane);
            UNROLL
            for (int n = 0; n < ORDER * ORDER; ++n)
                atomicAddShared(tile + (corner + (n / ORDER * size.y + n % ORDER) * size.z) + k,
                                shareAt(&s, n, weight));
        }
    }
    syncGroup();

    // Each thread keeps to one column. Only points in the window have a sum.
    const int rowsAtOnce = smallQuotient(spreadThreads, size.z), firstRow = smallQuotient(thread, size.z);
    if (firstRow >= rowsAtOnce) return;
    GLOBAL int* column = sums + wrapped(wrapped(origin.z + thread - firstRow * size.z, w.mesh.z), w.mesh.z);
    NO_UNROLL
    for (int row = firstRow, point = thread; row < rowCount;
         row += rowsAtOnce, point += rowsAtOnce * size.z) {
        const int sum = tile[point], start = rowStarts[row];
        if (sum != 0) atomicAddInt(column + start, sum);
    }
}
