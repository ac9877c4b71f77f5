// Where an atom lies on the mesh, and its cardinal B-splines (Essmann et al., J. Chem. Phys. 103, 8577,
// 1995).
#pragma once

#include "ewald/kernels/window.h"

BEGIN_KERNELS

enum { lowestOrder = 4, highestOrder = 6 };

/// Calls a FUNCTION with the order as a constant first argument. A GPU compiles only the one in ORDER.
#if ON_HOST
#define WITH_ORDER(order, function, ...)                                                                     \
    ((order) == 4   ? function(4, __VA_ARGS__)                                                               \
     : (order) == 5 ? function(5, __VA_ARGS__)                                                               \
                    : function(6, __VA_ARGS__))
#else
#ifndef ORDER
#define ORDER lowestOrder
#endif
#define WITH_ORDER(order, function, ...) function(ORDER, __VA_ARGS__)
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

/// The first of the points of a window that an atom touches, along one axis. The window was made to hold it,
/// but the place of an atom that has flown very far depends on rounding.
FUNCTION int firstPoint(int order, float coordinate, int meshSize, int origin, int size)
{
    const int first = wrapped(cellOf(coordinate, meshSize) + meshSize - origin, meshSize);
    return size == meshSize ? first : min(first, size - order);
}

/// An atom along one axis of a window.
STRUCT(Spline)
{
    int points[highestOrder];
    float weights[highestOrder];
    float slopes[highestOrder]; ///< by the coordinate
};

FUNCTION Spline splineAt(int order, float coordinate, int meshSize, int origin, int size)
{
    const float f = coordinate - (float)cellOf(coordinate, meshSize);
    Spline s = {{0}, {1 - f, f}, {0}};
    UNROLL
    for (int n = 3; n <= order; ++n) {
        const float scale = 1.0F / (float)(n - 1);
        UNROLL
        for (int k = n - 1; k >= 0; --k) {
            const float below = k > 0 ? s.weights[k - 1] : 0, rising = f + (float)(n - 1 - k);
            const float falling = (float)(k + 1) - f;
            s.slopes[k] = below - s.weights[k];
            s.weights[k] = scale * (k == 0       ? falling * s.weights[k]
                                    : k == n - 1 ? rising * below
                                                 : rising * below + falling * s.weights[k]);
        }
    }
    const int first = firstPoint(order, coordinate, meshSize, origin, size);
    UNROLL
    for (int k = 0; k < order; ++k)
        s.points[k] = wrapped(first + k, meshSize);
    return s;
}

/// Whether its points follow each other in memory, if the axis is z.
FUNCTION int isUnbroken(int order, const Spline* s)
{
    return s->points[order - 1] > s->points[0];
}

END_KERNELS
