// SETTLE keeps a water's centre of mass, which a frozen atom does not. So a water that has one is constrained
// by SHAKE: Ryckaert, Ciccotti and Berendsen, J. Comput. Phys. 23, 327 (1977).
#pragma once

#include "dynamics/kernels/time_step.h"
#include "gpu_utils/kernels/periodic_box.h"

BEGIN_KERNELS

/// Each sweep leaves about two thirds of the error.
enum { shakeSweeps = 48 };

/// Side k of the triangle runs from atom k to the next. Corrects the kicked velocities, and gives the
/// correction on the far end of each side. False if the sides can't be given their lengths.
FUNCTION int shakeTriangle(TimeStep step, const float* lengths, const Float3* before, Float4* v,
                           Float3* corrections)
{
    Float3 after[3], shifts[3];
    UNROLL
    for (int k = 0; k < 3; ++k) {
        after[k] = separationAfter(step, before[k], v[k], v[(k + 1) % 3]);
        shifts[k] = corrections[k] = makeFloat3(0, 0, 0);
    }
    int isMet = 1;
    for (int sweep = 0; sweep < shakeSweeps; ++sweep) {
        isMet = 1;
        UNROLL
        for (int k = 0; k < 3; ++k) {
            const int next = (k + 1) % 3;
            const float mobility = v[k].w + v[next].w, length2 = lengths[k] * lengths[k];
            if (mobility == 0) continue;
            const Float3 side = after[k] + (shifts[next] - shifts[k]);
            const float shortfall = length2 - dot(side, side);
            const Float3 correction = (shortfall / (2 * mobility * dot(side, before[k]))) * before[k];
            corrections[k] += correction;
            shifts[next] += v[next].w * correction;
            shifts[k] -= v[k].w * correction;
            isMet &= fabs(shortfall) < 0.01F * length2;
        }
    }
    UNROLL
    for (int k = 0; k < 3; ++k)
        v[k] = correct(step, v[k], corrections[(k + 2) % 3] - corrections[k]);
    return isMet;
}

KERNEL void leapFrogPinnedWaters(Items items, TimeStep step, GLOBAL const int* RESTRICT members,
                                 GLOBAL const Float2* RESTRICT shapes, GLOBAL Float4* RESTRICT positions,
                                 GLOBAL Float4* RESTRICT velocities, GLOBAL const Float4* RESTRICT forces,
                                 GLOBAL const PeriodicBox* RESTRICT box, GLOBAL Int64* totals,
                                 GLOBAL Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (water) {
        const int first = 3 * water;
        const int atoms[3] = {members[first], members[first + 1], members[first + 2]};
        const float lengths[3] = {shapes[water].x, shapes[water].y, shapes[water].x};
        Float3 x[3], before[3], corrections[3];
        Float4 v[3];
        int isSound = 1;
        UNROLL
        for (int k = 0; k < 3; ++k) {
            x[k] = xyz(positions[atoms[k]]);
            v[k] = kick(step, velocities[atoms[k]], forces[atoms[k]]);
            if (isPlausible(step, v[k])) continue;
            raiseFault(status, causeOfSpeed(step, v[k], forces[atoms[k]]), atoms[k]);
            isSound = 0;
        }
        if (!isSound) continue;
        UNROLL
        for (int k = 0; k < 3; ++k)
            before[k] = separation(*box, x[k], x[(k + 1) % 3]);
        if (!shakeTriangle(step, lengths, before, v, corrections)) {
            raiseFault(status, constraintFault, atoms[0]);
            continue;
        }

        SymmetricTensor virial = zeroTensor();
        UNROLL
        for (int k = 0; k < 3; ++k) {
            velocities[atoms[k]] = v[k];
            positions[atoms[k]] = drift(step, x[k], v[k]);
            virial = addConstraintVirial(virial, step, before[k], corrections[k]);
        }
        if (step.wantsVirial) addTensorToTotal(totals, constraintVirialSlot, virial);
    }
}

END_KERNELS
