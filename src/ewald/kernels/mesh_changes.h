// See ewald/mesh_changes.h. `ends` has each perturbed atom's source in state A, and its change to state B.
#pragma once

#include "ewald/kernels/points.h"
#include "ewald/kernels/splines.h"
#include "gpu_utils/kernels/fixed_sums.h"
#include "gpu_utils/kernels/lambdas.h"

BEGIN_KERNELS

FUNCTION float lambdaOfTerm(int isDispersion, GLOBAL const StepLambdas* ring, GLOBAL const Status* status)
{
    const StepLambdas lambdas = lambdasNow(ring, status);
    return isDispersion ? lambdas.vdw : lambdas.coulomb;
}

/// Writes the sources of the mixed density, and those with which the atoms feel the potential of the changes.
KERNEL void mixSources(Items items, int isDispersion, GLOBAL const StepLambdas* RESTRICT ring,
                       GLOBAL const int* RESTRICT atoms, GLOBAL const Float2* RESTRICT ends,
                       GLOBAL float* RESTRICT mixed, GLOBAL float* RESTRICT weighted,
                       GLOBAL const Status* status)
{
    const float lambda = lambdaOfTerm(isDispersion, ring, status);
    FOR_EACH_ITEM (n) {
        mixed[atoms[n]] = ends[n].x + lambda * ends[n].y;
        weighted[atoms[n]] = lambda * (1 - lambda) * ends[n].y;
    }
}

/// Adds the changes' share to the mesh's `totals`. The first items are the slots of `ofChanges`, and the
/// others are the atoms, which add to the derivative by lambda what the mixed `potential` gives their
/// changes.
KERNEL void addMeshChanges(Items items, int isDispersion, int order, int hasOwnWindow, MeshWindow whole,
                           GLOBAL const MeshWindow* RESTRICT own, GLOBAL const StepLambdas* RESTRICT ring,
                           GLOBAL const int* RESTRICT atoms, GLOBAL const Float2* RESTRICT ends,
                           GLOBAL const PeriodicBox* RESTRICT box, GLOBAL const Float4* RESTRICT positions,
                           GLOBAL const float* RESTRICT potential, GLOBAL const Int64* RESTRICT ofChanges,
                           GLOBAL Int64* RESTRICT totals, GLOBAL const Status* status)
{
    const float lambda = lambdaOfTerm(isDispersion, ring, status);
    const int slopeSlot = isDispersion ? dispersionSlopeSlot : coulombSlopeSlot;
    const MeshWindow window = hasOwnWindow ? *own : whole;
    FOR_EACH_ITEM (item) {
        if (item < coulombSlopeSlot) {
            if (hasRefusedTerm(ofChanges)) refuseTerm(totals);
            const float sum = (float)fixedTotal(ofChanges, item) / TOTAL_SCALE;
            addToTotal(totals, item, lambda * (1 - lambda) * sum);
            if (item < meshVirialSlot) addToTotal(totals, slopeSlot, (1 - 2 * lambda) * sum);
            continue;
        }
        const int n = item - coulombSlopeSlot;
        Splines s;
        findSplines(order, meshCoordinates(*box, window.mesh, positions[atoms[n]]), window, &s);
        float sum = 0;
        for (int i = 0; i < order; ++i)
            for (int j = 0; j < order; ++j)
                for (int k = 0; k < order; ++k)
                    sum += laneOf(s.weights[i], alongX) * laneOf(s.weights[j], alongY) *
                           laneOf(s.weights[k], alongZ) * potential[s.planes[i] + s.rows[j] + s.columns[k]];
        addToTotal(totals, slopeSlot, ends[n].y * sum);
    }
}

END_KERNELS
