// Takes from the velocities whatever would change the length of a constraint: Andersen, J. Comput. Phys. 52,
// 24 (1983). The equations are linear, and a star or a water has only three.
#pragma once

#include "dynamics/kernels/atom_groups.h"
#include "dynamics/kernels/three_equations.h"
#include "gpu_utils/kernels/periodic_box.h"

BEGIN_KERNELS

/// Constraint k ends at atom k + 1. It begins at atom 0, unless it is a water's last, which joins its
/// hydrogens. An absent arm ends at the centre itself.
FUNCTION void projectGroup(PeriodicBox box, int isWater, const int* atoms, GLOBAL const Float4* positions,
                           GLOBAL Float4* velocities)
{
    const int from[3] = {atoms[0], atoms[0], atoms[isWater]};
    const int to[3] = {atoms[1], atoms[2], atoms[3 - isWater]};
    Float3 bonds[3], rows[3];
    float rates[3];
    UNROLL
    for (int k = 0; k < 3; ++k) {
        bonds[k] = separation(box, xyz(positions[from[k]]), xyz(positions[to[k]]));
        rates[k] = dot(bonds[k], xyz(velocities[from[k]]) - xyz(velocities[to[k]]));
    }
    UNROLL
    for (int k = 0; k < 3; ++k) {
        float row[3];
        UNROLL
        for (int l = 0; l < 3; ++l) {
            const float mobility = velocities[to[k]].w * (float)((to[k] == to[l]) - (to[k] == from[l])) +
                                   velocities[from[k]].w * (float)((from[k] == from[l]) - (from[k] == to[l]));
            row[l] = mobility * dot(bonds[k], bonds[l]);
        }
        if (row[k] == 0) row[k] = 1;
        rows[k] = makeFloat3(row[0], row[1], row[2]);
    }
    const Float3 solution = solveThree(rows, makeFloat3(rates[0], rates[1], rates[2]));
    const float impulses[3] = {solution.x, solution.y, solution.z};
    UNROLL
    for (int k = 0; k < 3; ++k) {
        const Float4 toVelocity = velocities[to[k]], fromVelocity = velocities[from[k]];
        velocities[to[k]] = withW(xyz(toVelocity) + (toVelocity.w * impulses[k]) * bonds[k], toVelocity.w);
        velocities[from[k]] =
            withW(xyz(fromVelocity) - (fromVelocity.w * impulses[k]) * bonds[k], fromVelocity.w);
    }
}

/// The items are the stars and the waters of `ranges`, the waters with a frozen atom, and the atoms that
/// LINCS has staged.
KERNEL void projectGroups(Items items, GroupRanges ranges, int pinnedEnd, GLOBAL const Int4* RESTRICT members,
                          GLOBAL const int* RESTRICT pinned, GLOBAL const int* RESTRICT stagedAtoms,
                          GLOBAL const StagedAtom* RESTRICT staged, GLOBAL const Float4* RESTRICT positions,
                          GLOBAL Float4* velocities, GLOBAL const PeriodicBox* RESTRICT box,
                          GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (item) {
        if (item >= pinnedEnd) {
            velocities[stagedAtoms[item - pinnedEnd]] = staged[stagedAtoms[item - pinnedEnd]].velocity;
            continue;
        }
        int atoms[4] = {0, 0, 0, 0};
        if (item < ranges.watersEnd) {
            const Int4 own = members[item];
            atoms[0] = own.x, atoms[1] = own.y, atoms[2] = own.z, atoms[3] = own.w;
        } else {
            for (int k = 0; k < 3; ++k)
                atoms[k] = pinned[3 * (item - ranges.watersEnd) + k];
        }
        projectGroup(*box, item >= ranges.starsEnd, atoms, positions, velocities);
    }
}

END_KERNELS
