// The kernels' own pair potential, one term at a time, for integrals over distance on the host.
#pragma once

#include "nbnxm/kernels/pair_constants.h"

namespace quadrille::radial {

using Real = double;
using Mask = bool;

// clang-format off
inline double mulAdd(double a, double b, double c) { return a * b + c; }
inline double mulSub(double a, double b, double c) { return a * b - c; }
inline double positivePart(double x) { return std::max(x, 0.0); }
inline double onlyWhere(bool mask, double x) { return mask ? x : 0; }
inline double either(bool mask, double x, double otherwise) { return mask ? x : otherwise; }
inline bool both(bool a, bool b) { return a && b; }
// clang-format on

#include "nbnxm/kernels/pair_potential.h"

/// Within the cut-off, for a pair with this C6 and C12.
inline PairTerm lennardJonesAt(const PairConstants& constants, int ending, double c6, double c12, double r)
{
    return lennardJones(constants, ending, {6 * c6, 12 * c12}, r * r, 1 / r, 1 / (r * r));
}

/// Within the cut-off. `qq` includes the Coulomb factor.
inline PairTerm coulombAt(const PairConstants& constants, double qq, double r)
{
    const int splitTerms = constants.split.termCount;
    if (splitTerms == 0)
        return coulombTerm(&constants, constants.smoothCoulomb.termCount, qq, r * r, 1 / r, 1 / (r * r),
                           true);
    const PairTerm term = splitCoulomb(&constants.split, splitTerms, r * r, 1 / r, 1 / (r * r), 0);
    return {qq * term.forceOverR, qq * term.energy};
}

} // namespace quadrille::radial
