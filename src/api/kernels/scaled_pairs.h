// Pairs that interact at any distance, by plain Coulomb and Lennard-Jones. An item is an atom, and each pair
// is listed from both its ends.
#pragma once

#include "forces/kernels/deliver_sum.h"
#include "forces/kernels/potential_sums.h"
#include "gpu_utils/kernels/nearest_image.h"
#include "nbnxm/kernels/scalar_potential.h"

BEGIN_KERNELS

/// The pair's Coulomb energy is (coupling q q' + fixedProduct) / r.
STRUCT(ScaledPartner)
{
    int atom;
    int isCounted;                ///< at one of the two ends
    float coupling, fixedProduct; ///< kJ/mol nm/e^2 and kJ/mol nm
    LjPair lj;
};

enum {
    scaledLjSlot,
    scaledCoulombSlot,
    scaledVirialSlot,
    scaledSlotCount = scaledVirialSlot + symmetricTensorSlots
};

/// The forces go to `sums` if it `usesSums`.
KERNEL void addScaledPairs(Items items, int wantEnergies, GLOBAL const PeriodicBox* RESTRICT box,
                           GLOBAL const int* RESTRICT atoms, GLOBAL const int* RESTRICT starts,
                           GLOBAL const ScaledPartner* RESTRICT partners,
                           GLOBAL const float* RESTRICT charges, GLOBAL const Float4* RESTRICT positions,
                           GLOBAL Float4* RESTRICT forces, int usesSums, GLOBAL ForceSum* RESTRICT sums,
                           GLOBAL Int64* RESTRICT totals, GLOBAL Status* status)
{
    const PairConstants unmodified = {0};
    FOR_EACH_ITEM (item) {
        const int atom = atoms[item];
        ForceSum sum = {0, 0, 0};
        Int64 ljEnergy = 0, coulombEnergy = 0;
        FixedTensor virial = zeroFixedTensor();
        for (int n = starts[item]; n < starts[item + 1]; ++n) {
            const ScaledPartner partner = partners[n];
            const float qq =
                partner.coupling * (charges[atom] * charges[partner.atom]) + partner.fixedProduct;
            if (qq == 0 && partner.lj.c6 == 0 && partner.lj.c12 == 0) continue;
            const Float3 d = nearestSeparation(*box, xyz(positions[partner.atom]), xyz(positions[atom]));
            const float r2 = dot(d, d), rInv = inverseSqrt(r2), rInv2 = rInv * rInv;
            const PairTerm coulomb = reactionField(unmodified, qq, r2, rInv, rInv2);
            const PairTerm lj = lennardJones(unmodified, ljCutOff, partner.lj, r2, rInv, rInv2);
            const Float3 force = (coulomb.forceOverR + lj.forceOverR) * d;
            sum = addForceTerm(sum, force, atom, status);
            if (!wantEnergies || !partner.isCounted) continue;
            ljEnergy += fixedTerm(totals, lj.energy);
            coulombEnergy += fixedTerm(totals, coulomb.energy);
            virial = addTensorTerm(totals, virial, addOuter(zeroTensor(), d, force));
        }
        deliverSum(sum, atom, usesSums, sums, forces);
        if (!wantEnergies) continue;
        addFixedToTotal(totals, scaledLjSlot, ljEnergy);
        addFixedToTotal(totals, scaledCoulombSlot, coulombEnergy);
        addFixedTensorToTotal(totals, scaledVirialSlot, virial);
    }
}

KERNEL void addScaledPotentials(Items items, GLOBAL const PeriodicBox* RESTRICT box,
                                GLOBAL const int* RESTRICT atoms, GLOBAL const int* RESTRICT starts,
                                GLOBAL const ScaledPartner* RESTRICT partners,
                                GLOBAL const float* RESTRICT charges, GLOBAL const Float4* RESTRICT positions,
                                GLOBAL const int* RESTRICT numbers, GLOBAL Int64* sums)
{
    FOR_EACH_ITEM (item) {
        const int atom = atoms[item];
        for (int n = starts[item]; n < starts[item + 1]; ++n) {
            const ScaledPartner partner = partners[n];
            const Float3 d = nearestSeparation(*box, xyz(positions[partner.atom]), xyz(positions[atom]));
            addPotential(sums, numbers[atom],
                         partner.coupling * charges[partner.atom] * inverseSqrt(dot(d, d)));
        }
    }
}

END_KERNELS
