// Where an atom lies on the mesh, and its cardinal B-splines (Essmann et al., J. Chem. Phys. 103, 8577,
// 1995).
#pragma once

#include "ewald/kernels/quad.h"
#include "ewald/kernels/window.h"

BEGIN_KERNELS

enum { lowestOrder = 4, highestOrder = 6 };

// What a group of a GPU's threads takes on.
enum { atomsSpreadTogether = 64, spreadLanes = 2 };
enum { atomsInTurn = 32, gatherTurns = 2, atomsGatheredTogether = gatherTurns * atomsInTurn };

/// Evaluates `call` with the order as the constant `fixedOrder`. A GPU's kernels are compiled for one ORDER.
#if ON_HOST
#define AT_ORDER(value, call)                                                                                \
    [&]() __attribute__((always_inline))                                                                     \
    {                                                                                                        \
        constexpr int fixedOrder = (value);                                                                  \
        return call;                                                                                         \
    }                                                                                                        \
    ()
#define WITH_ORDER(order, call)                                                                              \
    ((order) == 4 ? AT_ORDER(4, call) : (order) == 5 ? AT_ORDER(5, call) : AT_ORDER(6, call))
#endif

/// A position in mesh spacings along the box vectors, each from zero to the size of the mesh.
FUNCTION Float3 meshCoordinates(PeriodicBox box, Int4 mesh, Float4 position)
{
    const float c = position.z * box.c.w;
    const float b = (position.y - c * box.c.y) * box.b.w;
    const float a = (position.x - c * box.c.x - b * box.b.x) * box.a.w;
    return makeFloat3((a - floor(a)) * (float)mesh.x, (b - floor(b)) * (float)mesh.y,
                      (c - floor(c)) * (float)mesh.z);
}

/// It is on the mesh even for a coordinate that is not a number.
FUNCTION int cellOf(float coordinate, int meshSize)
{
    return coordinate > 0 ? min((int)coordinate, meshSize - 1) : 0;
}

FUNCTION float fractionOfCell(float coordinate, int meshSize)
{
    return coordinate - (float)cellOf(coordinate, meshSize);
}

/// The first of the points of a window that an atom touches, along one axis. The window was made to hold it,
/// but the place of an atom that has flown very far depends on rounding.
FUNCTION int firstPoint(int order, float coordinate, int meshSize, int origin, int size)
{
    const int first = wrapped(cellOf(coordinate, meshSize) + meshSize - origin, meshSize);
    return size == meshSize ? first : min(first, size - order);
}

enum { alongX, alongY, alongZ };

/// An atom in a window. Its point i, j, k is at planes[i] + rows[j] + columns[k].
STRUCT(Splines)
{
    Quad weights[highestOrder]; ///< a lane for each axis
    Quad slopes[highestOrder];  ///< by the coordinate
    int planes[highestOrder], rows[highestOrder], columns[highestOrder];
};

/// `f` holds a `fractionOfCell` for each axis.
FUNCTION void findWeights(int order, Quad f, Splines* s)
{
    s->weights[0] = addScaled(quadOf(1), -1, f);
    s->weights[1] = f;
    UNROLL
    for (int n = 3; n <= order; ++n) {
        const float scale = 1.0F / (float)(n - 1);
        UNROLL
        for (int k = n - 1; k >= 0; --k) {
            const Quad below = k > 0 ? s->weights[k - 1] : quadOf(0),
                       own = k < n - 1 ? s->weights[k] : quadOf(0);
            const Quad rising = times(below, addScaled(quadOf(scale * (float)(n - 1 - k)), scale, f));
            const Quad falling = times(own, addScaled(quadOf(scale * (float)(k + 1)), -scale, f));
            s->slopes[k] = addScaled(below, -1, own);
            s->weights[k] = k == 0 ? falling : k == n - 1 ? rising : rising + falling;
        }
    }
}

FUNCTION void findSplines(int order, Float3 u, MeshWindow w, Splines* s)
{
    findWeights(order,
                makeQuad(fractionOfCell(u.x, w.mesh.x), fractionOfCell(u.y, w.mesh.y),
                         fractionOfCell(u.z, w.mesh.z), 0),
                s);
    const int x = firstPoint(order, u.x, w.mesh.x, w.origin.x, w.size.x);
    const int y = firstPoint(order, u.y, w.mesh.y, w.origin.y, w.size.y);
    const int z = firstPoint(order, u.z, w.mesh.z, w.origin.z, w.size.z);
    UNROLL
    for (int k = 0; k < order; ++k) {
        s->planes[k] = wrapped(x + k, w.mesh.x) * (w.size.y * w.size.z);
        s->rows[k] = wrapped(y + k, w.mesh.y) * w.size.z;
        s->columns[k] = wrapped(z + k, w.mesh.z);
    }
}

/// Of four weights or slopes in a row.
FUNCTION Quad quadAlongZ(const Quad* first)
{
    return makeQuad(laneOf(first[0], alongZ), laneOf(first[1], alongZ), laneOf(first[2], alongZ),
                    laneOf(first[3], alongZ));
}

END_KERNELS
