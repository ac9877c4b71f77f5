#pragma once

#include "gpu_utils/kernels/elementary.h"

BEGIN_KERNELS

/// What takes back the mesh's part of an excluded pair beyond the cut-offs: energies, and forces times r.
STRUCT(FarExclusion)
{
    float coulomb, dispersion;
    float excess; ///< the energy under a polynomial split, less that under the input's
    float coulombTimesR, dispersionTimesR;
};

/// `beta` and `cutoff2` hold Coulomb's, and then dispersion's. Under a polynomial split the mesh has given
/// the pair all of 1/r.
FUNCTION FarExclusion farExclusion(Float2 beta, Float2 cutoff2, int isPolynomial, float qq, float c6,
                                   float r2)
{
    FarExclusion far = {0, 0, 0, 0, 0};
    if (r2 >= cutoff2.x) {
        const float r = sqrt(r2), twoOverRootPi = 1.12837917F, z = beta.x * r, gaussian = exponential(-z * z);
        far.coulomb = -qq * (1 - gaussian * scaledErfc(z)) / r;
        far.excess = isPolynomial ? -qq * gaussian * scaledErfc(z) / r : 0;
        far.coulombTimesR =
            far.coulomb + (isPolynomial ? far.excess : qq * twoOverRootPi * beta.x * gaussian);
    }
    if (r2 >= cutoff2.y) {
        const float x = beta.y * beta.y * r2, gaussian = exponential(-x), whole = c6 / (r2 * r2 * r2);
        far.dispersion = whole * (1 - gaussian * (1 + x + x * x / 2));
        far.dispersionTimesR = 6 * far.dispersion - whole * gaussian * x * x * x;
    }
    return far;
}

END_KERNELS
