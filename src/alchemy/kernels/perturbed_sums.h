// The sums of the perturbed forces and energies. Each pair and each term is rounded to fixed point by itself,
// so they depend neither on the order of the list nor on the ranks.
#pragma once

#include "alchemy/kernels/layout.h"
#include "forces/kernels/deliver_sum.h"

BEGIN_KERNELS

/// There is a sum for each atom, at its `scatteredPlace`. A CPU's threads would fight over the few that are
/// perturbed, so each has sums of its own for those, which follow.
STRUCT(PerturbedSums)
{
    GLOBAL ForceSum* sums;
    GLOBAL const int* placeOfAtom; ///< among the perturbed atoms, or -1
    int atomCount;
    int firstOwn; ///< of this thread's
};

FUNCTION ForceSum noForceSum(void)
{
    const ForceSum zero = {0, 0, 0};
    return zero;
}

FUNCTION ForceSum lessForceSum(ForceSum a, ForceSum b)
{
    const ForceSum rest = {a.x - b.x, a.y - b.y, a.z - b.z};
    return rest;
}

FUNCTION void addToAtom(PerturbedSums all, int atom, ForceSum force)
{
    if (ON_HOST && all.placeOfAtom[atom] >= 0) {
        const int own = all.firstOwn + all.placeOfAtom[atom];
        all.sums[own] = addForceSums(all.sums[own], force);
        return;
    }
    if ((force.x | force.y | force.z) == 0) return;
    GLOBAL ForceSum* sum = all.sums + scatteredPlace(atom, all.atomCount);
    atomicAddInt64(&sum->x, force.x);
    atomicAddInt64(&sum->y, force.y);
    atomicAddInt64(&sum->z, force.z);
}

/// Adds to the tier of a total that suits the term's size, unless that is the first: then it returns the term
/// for the caller to add. A term beyond the last tier counts as that tier's largest.
FUNCTION Int64 tieredTerm(GLOBAL Int64* totals, int firstSlot, float term)
{
    int tier = 0;
    for (; tier < TIER_COUNT - 1 && fabs(term) >= TOTAL_SCALE; ++tier)
        term *= 1 / TOTAL_SCALE;
    const Int64 fixed =
        fixedTerm(totals, fabs(term) > TOTAL_SCALE ? (term < 0 ? -TOTAL_SCALE : TOTAL_SCALE) : term);
    if (tier == 0) return fixed;
    addFixedToTotal(totals, firstSlot + tier, fixed);
    return 0;
}

/// Adds the sums to the forces, or else to `others` if it `usesOthers`, and clears them.
KERNEL void takePerturbedSums(Items items, int atomCount, int perturbedCount, int threadCount,
                              GLOBAL const int* RESTRICT placeOfAtom, GLOBAL ForceSum* RESTRICT sums,
                              int usesOthers, GLOBAL ForceSum* RESTRICT others,
                              GLOBAL Float4* RESTRICT forces)
{
    FOR_EACH_ITEM (atom) {
        const int place = scatteredPlace(atom, atomCount);
        ForceSum sum = sums[place];
        for (int thread = 0; ON_HOST && placeOfAtom[atom] >= 0 && thread < threadCount; ++thread) {
            const int own = atomCount + thread * perturbedCount + placeOfAtom[atom];
            sum = addForceSums(sum, sums[own]);
            sums[own] = noForceSum();
        }
        sums[place] = noForceSum();
        deliverSum(sum, atom, usesOthers, others, forces);
    }
}

END_KERNELS
