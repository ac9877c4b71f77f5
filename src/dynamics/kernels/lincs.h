// LINCS: Hess, Bekker, Berendsen and Fraaije, J. Comput. Chem. 18, 1463 (1997).
//
// Constraint i moves its far atom by g_i u_i and its near atom by the opposite, where u_i is its direction
// before the step. A pass lengthens each constraint along u_i by its `lincsShortfall`, for which
//   g_i = mu_i shortfall_i + the sum over the constraints j that share an atom with it of A_ij u_i.u_j g_j.
// This is solved by a series of `lincs-order` terms beyond the first. There are 1 + `lincs-iter` passes.
#pragma once

#include "dynamics/kernels/time_step.h"

BEGIN_KERNELS

/// mu, from the inverse masses of a constraint's atoms. One between two frozen atoms does nothing.
FUNCTION float reducedMass(float inverseMassA, float inverseMassB)
{
    return inverseMassA + inverseMassB > 0 ? 1 / (inverseMassA + inverseMassB) : 0;
}

/// A_ij, where the shared atom is the near end of both constraints or the far end of both; otherwise negate
/// it.
FUNCTION float lincsCoupling(float reducedMassOfI, float sharedInverseMass)
{
    return -reducedMassOfI * sharedInverseMass;
}

/// The first pass restores the projection of `bond` on the old direction. Later ones undo the lengthening
/// that rotation has left. If the bond has turned so far that no correction along `direction` restores it, it
/// is made as short as it can be, and the next step may finish the job.
FUNCTION float lincsShortfall(int pass, float length, Float3 direction, Float3 bond)
{
    return pass == 0 ? length - fusedDot(direction, bond)
                     : sqrt(max(mulAdd(2 * length, length, -fusedDot(bond, bond)), 0.0F)) - length;
}

enum { starArms = 3 };

/// The constraints from one atom to up to three others that have no more, such as its hydrogens.
STRUCT(StarShape)
{
    float lengths[starArms]; ///< nm; zero for an absent arm
    LengthEnds ends[starArms];
};

/// Takes and gives what `settle` does, for each arm. `velocities` serves for the inverse masses of the
/// centre and then the tips. An absent arm has separations of zero, and gets no correction.
FUNCTION int lincsStar(StarShape shape, TimeStep step, const Float4* velocities, const Float3* before,
                       const Float3* after, Float3* corrections)
{
    const float centreInverseMass = velocities[0].w;
    Float3 directions[starArms];
    float reducedMasses[starArms];
    UNROLL
    for (int i = 0; i < starArms; ++i) {
        directions[i] = (shape.lengths[i] > 0 ? inverseSqrt(fusedDot(before[i], before[i])) : 0) * before[i];
        reducedMasses[i] = reducedMass(centreInverseMass, velocities[1 + i].w);
        corrections[i] = makeFloat3(0, 0, 0);
    }
    // Entry i is u_j.u_k of the other two arms.
    const float cosines[starArms] = {fusedDot(directions[1], directions[2]),
                                     fusedDot(directions[2], directions[0]),
                                     fusedDot(directions[0], directions[1])};

    for (int pass = 0; pass <= step.lincsIterations; ++pass) {
        const Float3 recoil = centreInverseMass * (corrections[0] + corrections[1] + corrections[2]);
        float terms[starArms], sums[starArms];
        UNROLL
        for (int i = 0; i < starArms; ++i) {
            const Float3 tipShift = plusScaled(recoil, velocities[1 + i].w, corrections[i]);
            const Float3 bond = plusScaled(after[i], shape.lengths[i] > 0 ? 1.0F : 0.0F, tipShift);
            terms[i] = reducedMasses[i] * lincsShortfall(pass, shape.lengths[i], directions[i], bond);
            sums[i] = terms[i];
        }
        for (int order = 0; order < step.lincsOrder; ++order) {
            const float last[starArms] = {terms[0], terms[1], terms[2]};
            UNROLL
            for (int i = 0; i < starArms; ++i) {
                const int j = (i + 1) % starArms, k = (i + 2) % starArms;
                terms[i] = lincsCoupling(reducedMasses[i], centreInverseMass) *
                           twoProducts(cosines[k], last[j], cosines[j], last[k]);
                sums[i] += terms[i];
            }
        }
        UNROLL
        for (int i = 0; i < starArms; ++i)
            corrections[i] = plusScaled(corrections[i], sums[i], directions[i]);
    }
    // A NaN in any arm has spread to the sum.
    const Float3 total = corrections[0] + corrections[1] + corrections[2];
    return fusedDot(total, total) >= 0;
}

END_KERNELS
