#pragma once

#include "gpu_utils/kernels/lambdas.h"
#include "gpu_utils/kernels/periodic_box.h"
#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

/// The virial comes first. The energies follow, with both walls for each energy group.
enum { wallVirialZzSlot = 2, wallSlopeSlot = symmetricTensorSlots, wallEnergySlot };

STRUCT(WallRule)
{
    int power;         ///< of the attraction; that of the repulsion is 6 more
    float linearBelow; ///< nm
    float topShare;    ///< the height of the box over that of the cell
    float cutoff;      ///< nm
};

STRUCT(WallTerm)
{
    float energy, push, virial;
};

/// c.y / r^(power + 6) - c.x / r^power. As in GROMACS, the lever in the virial is never below `linearBelow`.
FUNCTION WallTerm wallTerm(WallRule rule, Float2 c, float distance)
{
    const float r = max(distance, rule.linearBelow), inverse = 1 / r, cube = inverse * inverse * inverse;
    const float decay = cube * (rule.power == 3 ? 1 : rule.power == 4 ? inverse : cube);
    const float attraction = c.x * decay, repulsion = c.y * decay * cube * cube;
    const float push = ((float)(rule.power + 6) * repulsion - (float)rule.power * attraction) * inverse;
    const WallTerm term = {repulsion - attraction + (r - distance) * push, push, -0.5F * r * push};
    return term;
}

/// `atoms` has the types of the states A and B, and the energy group. `coefficients` has both walls' for each
/// type.
KERNEL void addWallForces(Items items, WallRule rule, int tallies, GLOBAL const Int4* RESTRICT atoms,
                          GLOBAL const Float2* RESTRICT coefficients, GLOBAL const StepLambdas* RESTRICT ring,
                          GLOBAL const Float4* RESTRICT positions, GLOBAL const PeriodicBox* RESTRICT cell,
                          GLOBAL Float4* RESTRICT forces, GLOBAL Int64* RESTRICT totals,
                          GLOBAL Status* status)
{
    const float lambda = lambdasNow(ring, status).vdw, top = rule.topShare * cell->c.z;
    FOR_EACH_ITEM (atom) {
        const float z = positions[atom].z;
        const Int4 own = atoms[atom];
        for (int wall = 0; wall < 2; ++wall) {
            const Float2 a = coefficients[2 * own.x + wall], b = coefficients[2 * own.y + wall];
            if (a.x == 0 && a.y == 0 && b.x == 0 && b.y == 0) continue;
            const float distance = wall == 0 ? z : top - z;
            if (distance <= 0 && rule.linearBelow <= 0) {
                raiseFault(status, wallFault, atom);
                continue;
            }
            const Float2 change = makeFloat2(b.x - a.x, b.y - a.y);
            const WallTerm term =
                wallTerm(rule, makeFloat2(a.x + lambda * change.x, a.y + lambda * change.y), distance);
            forces[atom].z += wall == 0 ? term.push : -term.push;
            if (!tallies) continue;
            addToTotal(totals, wallEnergySlot + 2 * own.z + wall, term.energy);
            addToTotal(totals, wallVirialZzSlot, term.virial);
            if (own.x != own.y) addToTotal(totals, wallSlopeSlot, wallTerm(rule, change, distance).energy);
        }
        // Within this range, no two atoms are within the cut-off of each other across the cell's faces.
        if (fabs(2 * z - top) > cell->c.z - rule.cutoff) raiseFault(status, escapeFault, atom);
    }
}

END_KERNELS
