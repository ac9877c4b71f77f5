// The kernels' own pair potential, one term at a time, for integrals over distance on the host.
#pragma once

#include "nbnxm/kernels/pair_constants.h"

namespace quadrille::radial {

using Real = double;

inline double positivePart(double x)
{
    return std::max(x, 0.0);
}

#include "nbnxm/kernels/pair_potential.h"

/// Within the cut-off, for a pair with this C6 and C12.
inline PairTerm lennardJonesAt(const PairConstants& constants, int ending, double c6, double c12, double r)
{
    return lennardJones(constants, ending, {6 * c6, 12 * c12}, r * r, 1 / r, 1 / (r * r));
}

/// Within the cut-off. `qq` includes the Coulomb factor.
inline PairTerm coulombAt(const PairConstants& constants, double qq, double r)
{
    return coulombTerm(&constants, constants.smoothCoulomb.termCount, qq, r * r, 1 / r, 1 / (r * r));
}

} // namespace quadrille::radial
