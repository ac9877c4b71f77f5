// From atoms to the mesh, and back. Items go by the slots of an AtomOrder.
#pragma once

#include "ewald/kernels/quad.h"
#include "ewald/kernels/splines.h"

BEGIN_KERNELS

/// Marks the cell of each atom, along x, then y, then z.
KERNEL void markMeshCells(Items items, Int4 mesh, GLOBAL const PeriodicBox* RESTRICT box,
                          GLOBAL const int* RESTRICT atomInSlot, GLOBAL const Float4* RESTRICT positions,
                          GLOBAL int* RESTRICT marks)
{
    FOR_EACH_ITEM (slot) {
        if (atomInSlot[slot] < 0) continue;
        const Float3 u = meshCoordinates(*box, mesh, positions[atomInSlot[slot]]);
        const int cells[3] = {cellOf(u.x, mesh.x), mesh.x + cellOf(u.y, mesh.y),
                              mesh.x + mesh.y + cellOf(u.z, mesh.z)};
        for (int axis = 0; axis < 3; ++axis)
            if (marks[cells[axis]] == 0) atomicOrInt(marks + cells[axis], 1);
    }
}

FUNCTION void spreadLayer(int order, int item, MeshWindow w, float scale, GLOBAL const PeriodicBox* box,
                          GLOBAL const int* atomInSlot, GLOBAL const Float4* positions,
                          GLOBAL const float* sources, GLOBAL int* sums)
{
    const int atom = atomInSlot[item / order], layer = item % order;
    if (atom < 0 || sources[atom] == 0) return;
    const Float3 u = meshCoordinates(*box, w.mesh, positions[atom]);
    const Spline x = splineAt(order, u.x, w.mesh.x, w.origin.x, w.size.x);
    const Spline y = splineAt(order, u.y, w.mesh.y, w.origin.y, w.size.y);
    const Spline z = splineAt(order, u.z, w.mesh.z, w.origin.z, w.size.z);
    float weight = 0;
    UNROLL
    for (int k = 0; k < order; ++k)
        weight = k == layer ? z.weights[k] : weight;
    weight *= scale * sources[atom];
    const int point = wrapped(z.points[0] + layer, w.mesh.z);
    UNROLL
    for (int i = 0; i < order; ++i) {
        UNROLL
        for (int j = 0; j < order; ++j)
            atomicAddInt(sums + ((x.points[i] * w.size.y + y.points[j]) * w.size.z + point),
                         roundToInt(weight * x.weights[i] * y.weights[j]));
    }
}

/// For GPUs. An atom has an item for each of its points along z, so that neighbouring threads add to
/// neighbouring words.
KERNEL void spreadOnMesh(Items items, int order, MeshWindow window, float scale,
                         GLOBAL const PeriodicBox* RESTRICT box, GLOBAL const int* RESTRICT atomInSlot,
                         GLOBAL const Float4* RESTRICT positions, GLOBAL const float* RESTRICT sources,
                         GLOBAL int* RESTRICT sums)
{
    FOR_EACH_ITEM (item)
        WITH_ORDER(order, spreadLayer, item, window, scale, box, atomInSlot, positions, sources, sums);
}

/// By the mesh coordinates. The sums along z come last, so that a CPU has the points of a row in one vector.
FUNCTION Float3 gradientAt(int order, Float3 u, MeshWindow w, GLOBAL const float* potential)
{
    const Spline x = splineAt(order, u.x, w.mesh.x, w.origin.x, w.size.x);
    const Spline y = splineAt(order, u.y, w.mesh.y, w.origin.y, w.size.y);
    const Spline z = splineAt(order, u.z, w.mesh.z, w.origin.z, w.size.z);
    const int isRun = ON_HOST && isUnbroken(order, &z);
    Float3 gradient = makeFloat3(0, 0, 0);
    UNROLL
    for (int first = 0; first < order; first += 4) {
        // Two quads of points overlap, unless the order is 4.
        const int k = min(first, order - 4);
        Quad plain = zeroQuad(), byX = zeroQuad(), byY = zeroQuad();
        UNROLL
        for (int i = 0; i < order; ++i) {
            Quad inPlane = zeroQuad(), inPlaneByY = zeroQuad();
            UNROLL
            for (int j = 0; j < order; ++j) {
                GLOBAL const float* row = potential + (x.points[i] * w.size.y + y.points[j]) * w.size.z;
                const Quad values = isRun ? loadQuad(row + z.points[k])
                                          : makeQuad(row[z.points[k]], row[z.points[k + 1]],
                                                     row[z.points[k + 2]], row[z.points[k + 3]]);
                inPlane = addScaled(inPlane, y.weights[j], values);
                inPlaneByY = addScaled(inPlaneByY, y.slopes[j], values);
            }
            plain = addScaled(plain, x.weights[i], inPlane);
            byX = addScaled(byX, x.slopes[i], inPlane);
            byY = addScaled(byY, x.weights[i], inPlaneByY);
        }
        UNROLL
        for (int n = first - k; n < 4; ++n)
            gradient += makeFloat3(z.weights[k + n] * laneOf(byX, n), z.weights[k + n] * laneOf(byY, n),
                                   z.slopes[k + n] * laneOf(plain, n));
    }
    return gradient;
}

/// Adds to the forces.
KERNEL void gatherFromMesh(Items items, int order, MeshWindow window, GLOBAL const PeriodicBox* RESTRICT box,
                           GLOBAL const int* RESTRICT atomInSlot, GLOBAL const Float4* RESTRICT positions,
                           GLOBAL const float* RESTRICT sources, GLOBAL const float* RESTRICT potential,
                           GLOBAL Float4* RESTRICT forces)
{
    FOR_EACH_ITEM (slot) {
        const int atom = atomInSlot[slot];
        if (atom < 0 || sources[atom] == 0) continue;
        const Int4 mesh = window.mesh;
        const Float3 u = meshCoordinates(*box, mesh, positions[atom]);
        const Float3 g = WITH_ORDER(order, gradientAt, u, window, potential);
        const Float3 byFractions = makeFloat3(g.x * (float)mesh.x, g.y * (float)mesh.y, g.z * (float)mesh.z);
        forces[atom] = forces[atom] + withW(-sources[atom] * reciprocalVector(*box, byFractions), 0);
    }
}

END_KERNELS
