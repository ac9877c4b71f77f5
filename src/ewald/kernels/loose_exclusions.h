#pragma once

#include "ewald/kernels/far_exclusion.h"
#include "forces/kernels/deliver_sum.h"
#include "forces/kernels/potential_sums.h"
#include "gpu_utils/kernels/nearest_image.h"

BEGIN_KERNELS

/// One end of an excluded pair, and the factors of the smooth parts that the mesh gives the pair.
STRUCT(LoosePartner)
{
    int atom;
    int energySlot; ///< `uncountedEnd` at one of the two ends
    float qq, c6;
};

/// The excess is the energy under a polynomial split, less that under the input's.
enum { looseVirialSlot, looseExcessSlot = symmetricTensorSlots };
enum { uncountedEnd = -1 };

/// The Coulomb energy within a pair of energy groups. That of dispersion follows.
FUNCTION int looseEnergySlot(int groupPair)
{
    return looseExcessSlot + 1 + 2 * groupPair;
}

/// Takes back what the mesh gives excluded pairs beyond the cut-offs. Each pair is listed from both its ends.
/// If it `isReproducible`, an atom's forces are summed in fixed point, and go to `sums` if it `usesSums`.
KERNEL void correctLooseExclusions(Items items, Float2 beta, Float2 cutoff2, int isPolynomial,
                                   int wantEnergies, GLOBAL const PeriodicBox* RESTRICT box,
                                   GLOBAL const int* RESTRICT atoms, GLOBAL const int* RESTRICT starts,
                                   GLOBAL const LoosePartner* RESTRICT partners,
                                   GLOBAL const Float4* RESTRICT positions, GLOBAL Float4* RESTRICT forces,
                                   int isReproducible, int usesSums, GLOBAL ForceSum* RESTRICT sums,
                                   GLOBAL Int64* RESTRICT totals, GLOBAL Status* status)
{
    FOR_EACH_ITEM (item) {
        const int atom = atoms[item];
        ForceSum sum = {0, 0, 0};
        for (int n = starts[item]; n < starts[item + 1]; ++n) {
            const LoosePartner partner = partners[n];
            const Float3 d = nearestSeparation(*box, xyz(positions[partner.atom]), xyz(positions[atom]));
            const float r2 = dot(d, d);
            const FarExclusion far = farExclusion(beta, cutoff2, isPolynomial, partner.qq, partner.c6, r2);
            if (far.coulomb == 0 && far.dispersion == 0) continue;
            const Float3 force = (far.coulombTimesR + far.dispersionTimesR) / r2 * d;
            if (isReproducible)
                sum = addForceTerm(sum, force, atom, status);
            else
                forces[atom] = forces[atom] + withW(force, 0);
            if (!wantEnergies || partner.energySlot == uncountedEnd) continue;
            addToTotal(totals, partner.energySlot, far.coulomb);
            addToTotal(totals, partner.energySlot + 1, far.dispersion);
            if (isPolynomial) addToTotal(totals, looseExcessSlot, far.excess);
            addTensorToTotal(totals, looseVirialSlot, addOuter(zeroTensor(), d, force));
        }
        deliverSum(sum, atom, usesSums, sums, forces);
    }
}

KERNEL void rechargeLooseExclusions(Items items, float coulombFactor, GLOBAL const int* RESTRICT atoms,
                                    GLOBAL const int* RESTRICT starts, GLOBAL const float* RESTRICT charges,
                                    GLOBAL LoosePartner* RESTRICT partners)
{
    FOR_EACH_ITEM (item)
        for (int n = starts[item]; n < starts[item + 1]; ++n)
            partners[n].qq = coulombFactor * (charges[atoms[item]] * charges[partners[n].atom]);
}

KERNEL void correctLoosePotentials(Items items, Float2 beta, Float2 cutoff2, int isPolynomial,
                                   float coulombFactor, GLOBAL const PeriodicBox* RESTRICT box,
                                   GLOBAL const int* RESTRICT atoms, GLOBAL const int* RESTRICT starts,
                                   GLOBAL const LoosePartner* RESTRICT partners,
                                   GLOBAL const Float4* RESTRICT positions,
                                   GLOBAL const float* RESTRICT charges, GLOBAL const int* RESTRICT numbers,
                                   GLOBAL Int64* sums)
{
    FOR_EACH_ITEM (item) {
        const int atom = atoms[item];
        for (int n = starts[item]; n < starts[item + 1]; ++n) {
            const int other = partners[n].atom;
            const Float3 d = nearestSeparation(*box, xyz(positions[other]), xyz(positions[atom]));
            const FarExclusion far =
                farExclusion(beta, cutoff2, isPolynomial, coulombFactor * charges[other], 0, dot(d, d));
            if (far.coulomb != 0) addPotential(sums, numbers[atom], far.coulomb + far.excess);
        }
    }
}

END_KERNELS
