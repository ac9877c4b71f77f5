// From atoms to the mesh, on a GPU. A group takes consecutive slots of an AtomOrder, whose atoms are close
// together, and sums them in shared memory, on the smallest block of the mesh that they touch. That saves
// three in four of the cache's atomic operations. Atoms that are too far apart for that add to the mesh
// itself; the sums are the same.
//
// The slots run along columns in z. If the box's third vector leans, as a dodecahedron's does, such a column
// crosses the mesh aslant. With IS_LEANING each layer of the block is therefore shifted, so that the block
// follows the column.
//
// An atom has `spreadLanes` threads, which take its points along z in turn.
#pragma once

#include "ewald/kernels/atoms.h"

#ifndef IS_LEANING
#define IS_LEANING 0
#endif

enum { tileRoom = 4608, mostTileRows = 256, spreadThreads = spreadLanes * atomsSpreadTogether };

/// In the range from -period/2 to period/2.
FUNCTION int offsetFrom(int anchor, int point, int period)
{
    return wrapped(wrapped(point - anchor + period, period) + period / 2, period) - period / 2;
}

/// For a dividend of up to a few hundred. With the GPU's approximate root, it takes a fifth of the
/// instructions of a division of integers.
FUNCTION int smallQuotient(int dividend, int divisor)
{
#ifdef REPRODUCIBLE
    return (int)((UInt)dividend / (UInt)divisor);
#else
    const float root = inverseSqrt((float)divisor);
    return (int)(((float)dividend + 0.5F) * root * root);
#endif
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
    return roundToInt(
        SHARE_OF_POINT(weight, laneOf(s->weights[n / ORDER], alongX), laneOf(s->weights[n % ORDER], alongY)));
}

/// The weight of this lane's layer among the `spreadLanes` from k on.
FUNCTION float weightAlongZ(const Splines* s, int k, int lane)
{
    return laneOf(lane == 0 ? s->weights[k] : s->weights[min(k + 1, ORDER - 1)], alongZ);
}

FUNCTION int columnOf(const Splines* s, int k, int lane)
{
    return lane == 0 ? s->columns[k] : s->columns[min(k + 1, ORDER - 1)];
}

/// Adds a layer of an atom to the mesh itself.
FUNCTION void spreadDirectly(const Splines* s, int column, float weight, GLOBAL int* sums)
{
    UNROLL
    for (int n = 0; n < ORDER * ORDER; ++n)
        atomicAddInt(sums + (s->planes[n / ORDER] + s->rows[n % ORDER] + column), shareAt(s, n, weight));
}

/// How many points an upright column has moved along x and y by this layer. `lean` is the same for all
/// layers, in fractions of the mesh.
FUNCTION Int4 shiftOfLayer(Float3 lean, Int4 mesh, int layer)
{
    if (!IS_LEANING) return makeInt4(0, 0, 0, 0);
    const float x = lean.x * (float)layer, y = lean.y * (float)layer;
    return makeInt4(cellOf((x - floor(x)) * (float)mesh.x, mesh.x),
                    cellOf((y - floor(y)) * (float)mesh.y, mesh.y), 0, 0);
}

/// An atom's first point in a layer, less the layer's shift.
FUNCTION Int4 unshifted(Int4 first, Float3 lean, Int4 mesh, int layer)
{
    if (!IS_LEANING) return first;
    const Int4 shift = shiftOfLayer(lean, mesh, layer);
    return makeInt4(wrapped(first.x - shift.x + mesh.x, mesh.x), wrapped(first.y - shift.y + mesh.y, mesh.y),
                    first.z, 0);
}

FUNCTION Int4 offsetsFrom(Int4 anchor, Int4 point, Int4 mesh)
{
    return makeInt4(offsetFrom(anchor.x, point.x, mesh.x), offsetFrom(anchor.y, point.y, mesh.y),
                    offsetFrom(anchor.z, point.z, mesh.z), 0);
}

/// The `changes` go to `changeSums` from `firstChange` on, unless `changeScale` is zero.
GROUP_KERNEL(spreadThreads)
void spreadOnMesh(int slotCount, MeshWindow whole, GLOBAL const MeshWindow* RESTRICT ownWindow, float scale,
                  float sourcePerCharge, GLOBAL const PeriodicBox* RESTRICT box,
                  GLOBAL const int* RESTRICT atomInSlot, GLOBAL const Float4* RESTRICT positions,
                  GLOBAL const float* RESTRICT sources, GLOBAL int* sums, float changeScale,
                  GLOBAL const float* RESTRICT changes, GLOBAL int* changeSums, int firstChange)
{
    SHARED Int4 quads[tileRoom / 4];
    LOCAL int* tile = (LOCAL int*)quads;
    SHARED int rowStarts[mostTileRows]; ///< in the window; if it IS_LEANING, their x and y before the shift
    SHARED Int4 ofFirstAtom;
    SHARED int extents[6]; ///< the greatest offsets from the group's first atom, and then the negated least
    const MeshWindow w = WINDOW(whole, ownWindow);
    const int thread = placeInGroup(), lane = thread % spreadLanes;
    const int slot = groupNumber() * atomsSpreadTogether + thread / spreadLanes;
    const Float4 atom = atomOnMesh(slot, slotCount, sourcePerCharge, atomInSlot, positions, sources);
    const float source = scale * atom.w,
                change = changeScale * changeOnMesh(slot, slotCount, atomInSlot, changes);
    const Float3 u = meshCoordinates(*box, w.mesh, atom);
    const Int4 first = firstPoints(u, w);
    const Float3 lean = (1 / (float)w.mesh.z) * fractionsOfBox(*box, makeFloat3(0, 0, box->c.z));
    const Int4 lowest = unshifted(first, lean, w.mesh, first.z);
    if (thread == 0) ofFirstAtom = lowest;
    if (thread < 6) extents[thread] = 0;
    syncGroup();

    const Int4 anchor = ofFirstAtom;
    const Int4 own = offsetsFrom(anchor, lowest, w.mesh);
    const Int4 top =
        offsetsFrom(anchor, unshifted(first, lean, w.mesh, wrapped(first.z + ORDER - 1, w.mesh.z)), w.mesh);
    // Where a column leaves the box at the top, the mesh goes on far to one side. The block is not stretched
    // that far.
    const int widest = 10,
              isNear = !IS_LEANING || max(max(abs(own.x), abs(own.y)), max(abs(top.x), abs(top.y))) <= widest;
    if (source != 0 && isNear) {
        const int sign = lane == 0 ? 1 : -1, first = 3 * lane;
        atomicMaxShared(extents + first, max(sign * own.x, sign * top.x));
        atomicMaxShared(extents + first + 1, max(sign * own.y, sign * top.y));
        atomicMaxShared(extents + first + 2, sign * own.z);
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
        const int x = wrapped(origin.x + plane, w.mesh.x),
                  y = wrapped(origin.y + row - plane * size.y, w.mesh.y);
        rowStarts[row] = IS_LEANING ? x << 16 | y : (x * w.size.y + y) * w.size.z;
    }
    syncGroup();

    if (source != 0 || (HAS_CHANGES && change != 0)) {
        Splines s;
        findSplines(ORDER, u, w, &s);
        UNROLL
        for (int k = 0; k < ORDER; k += spreadLanes) {
            if (k + lane >= ORDER) break;
            const float weight = weightAlongZ(&s, k, lane);
            const int layer = columnOf(&s, k, lane);
            if (HAS_CHANGES && change != 0)
                spreadDirectly(&s, layer, change * weight, changeSums + firstChange);
            if (HAS_CHANGES && source == 0) continue;
            const Int4 at = offsetsFrom(anchor, unshifted(first, lean, w.mesh, layer), w.mesh);
            const int x = at.x - low.x, y = at.y - low.y,
                      corner = (x * size.y + y) * size.z + own.z - low.z + lane;
            const int isWithin =
                !IS_LEANING || (isNear && min(x, y) >= 0 && x + ORDER <= size.x && y + ORDER <= size.y);
            if (fits && isWithin) {
                UNROLL
                for (int n = 0; n < ORDER * ORDER; ++n)
                    atomicAddShared(tile + (corner + (n / ORDER * size.y + n % ORDER) * size.z) + k,
                                    shareAt(&s, n, source * weight));
            } else {
                spreadDirectly(&s, layer, source * weight, sums);
            }
        }
    }
    syncGroup();

    // Each thread keeps to one column. Only points in the window have a sum.
    const int rowsAtOnce = smallQuotient(spreadThreads, size.z), firstRow = smallQuotient(thread, size.z);
    if (firstRow >= rowsAtOnce) return;
    const int layer = wrapped(wrapped(origin.z + thread - firstRow * size.z, w.mesh.z), w.mesh.z);
    const Int4 shift = shiftOfLayer(lean, w.mesh, layer);
    GLOBAL int* column = sums + layer;
    NO_UNROLL
    for (int row = firstRow, point = thread; row < rowCount;
         row += rowsAtOnce, point += rowsAtOnce * size.z) {
        const int sum = tile[point], start = rowStarts[row];
        if (sum == 0) continue;
        const int x = wrapped((start >> 16) + shift.x, w.mesh.x),
                  y = wrapped((start & 0xFFFF) + shift.y, w.mesh.y);
        atomicAddInt(column + (IS_LEANING ? (x * w.size.y + y) * w.size.z : start), sum);
    }
}
