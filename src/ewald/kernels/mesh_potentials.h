// The mesh's part of dE/dq, which is its potential at each atom.
#pragma once

#include "ewald/kernels/atoms.h"
#include "forces/kernels/potential_sums.h"

BEGIN_KERNELS

/// `order` is a constant.
FUNCTION float potentialAt(int order, Float3 coordinates, MeshWindow window, GLOBAL const float* potential)
{
    Splines s;
    findSplines(order, coordinates, window, &s);
    float sum = 0;
    UNROLL
    for (int i = 0; i < order; ++i) {
        float inPlane = 0;
        UNROLL
        for (int j = 0; j < order; ++j) {
            float inRow = 0;
            UNROLL
            for (int k = 0; k < order; ++k)
                inRow += laneOf(s.weights[k], alongZ) * potential[s.planes[i] + s.rows[j] + s.columns[k]];
            inPlane += laneOf(s.weights[j], alongY) * inRow;
        }
        sum += laneOf(s.weights[i], alongX) * inPlane;
    }
    return sum;
}

/// The window is `own` if it `hasOwn`.
KERNEL void gatherPotentials(Items items, int order, MeshWindow whole, int hasOwn,
                             GLOBAL const MeshWindow* RESTRICT own, GLOBAL const PeriodicBox* RESTRICT box,
                             GLOBAL const int* RESTRICT atomInSlot, GLOBAL const Float4* RESTRICT positions,
                             GLOBAL const float* RESTRICT potential, GLOBAL const int* RESTRICT numbers,
                             GLOBAL Int64* sums)
{
    const MeshWindow window = hasOwn ? *own : whole;
    FOR_EACH_ITEM (slot) {
        const int atom = atomInSlot[slot];
        if (atom < 0) continue;
        const Float3 u = meshCoordinates(*box, window.mesh, positions[atom]);
        addPotential(sums, numbers[atom],
                     order == 4   ? potentialAt(4, u, window, potential)
                     : order == 5 ? potentialAt(5, u, window, potential)
                                  : potentialAt(6, u, window, potential));
    }
}

END_KERNELS
