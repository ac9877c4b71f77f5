#pragma once

#include "gpu_utils/kernels/elementary.h"
#include "gpu_utils/kernels/fixed_sums.h"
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
/// `beta` and `cutoff2` hold Coulomb's, and then dispersion's. The forces go to `sums` if it `usesSums`.
/// Under a polynomial split the mesh has given them all of 1/r.
KERNEL void correctLooseExclusions(Items items, Float2 beta, Float2 cutoff2, int isPolynomial,
                                   int wantEnergies, GLOBAL const PeriodicBox* RESTRICT box,
                                   GLOBAL const int* RESTRICT atoms, GLOBAL const int* RESTRICT starts,
                                   GLOBAL const LoosePartner* RESTRICT partners,
                                   GLOBAL const Float4* RESTRICT positions, GLOBAL Float4* RESTRICT forces,
                                   int usesSums, GLOBAL ForceSum* RESTRICT sums,
                                   GLOBAL Int64* RESTRICT totals, GLOBAL Status* status)
{
    FOR_EACH_ITEM (item) {
        const int atom = atoms[item];
        for (int n = starts[item]; n < starts[item + 1]; ++n) {
            const LoosePartner partner = partners[n];
            const Float3 d = nearestSeparation(*box, xyz(positions[partner.atom]), xyz(positions[atom]));
            const float r2 = dot(d, d), r = sqrt(r2);
            float coulomb = 0, excess = 0, dispersion = 0, forceTimesR = 0;
            if (r2 >= cutoff2.x) {
                const float twoOverRootPi = 1.12837917F, z = beta.x * r, gaussian = exponential(-z * z);
                coulomb = -partner.qq * (1 - gaussian * scaledErfc(z)) / r;
                excess = isPolynomial ? -partner.qq * gaussian * scaledErfc(z) / r : 0;
                forceTimesR +=
                    coulomb + (isPolynomial ? excess : partner.qq * twoOverRootPi * beta.x * gaussian);
            }
            if (r2 >= cutoff2.y) {
                const float x = beta.y * beta.y * r2, gaussian = exponential(-x),
                            whole = partner.c6 / (r2 * r2 * r2);
                dispersion = whole * (1 - gaussian * (1 + x + x * x / 2));
                forceTimesR += 6 * dispersion - whole * gaussian * x * x * x;
            }
            if (coulomb == 0 && dispersion == 0) continue;
            const Float3 force = forceTimesR / r2 * d;
            if (usesSums)
                sums[atom] = addForceTerm(sums[atom], force, atom, status);
            else
                forces[atom] = forces[atom] + withW(force, 0);
            if (!wantEnergies || partner.energySlot == uncountedEnd) continue;
            addToTotal(totals, partner.energySlot, coulomb);
            addToTotal(totals, partner.energySlot + 1, dispersion);
            if (isPolynomial) addToTotal(totals, looseExcessSlot, excess);
            addTensorToTotal(totals, looseVirialSlot, addOuter(zeroTensor(), d, force));
        }
    }
}

END_KERNELS
