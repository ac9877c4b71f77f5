// Ewald's split of 1/r^p, for p = 1 and 6, into a short-range part for the pair kernels and a smooth one for
// the mesh. docs/pme.md gives the formulas.
#pragma once

#include "core/settings.h"
#include "core/topology.h"
#include "nbnxm/kernels/pair_constants.h"

namespace quadrille {

struct EwaldSplit {
    int power = 1;
    double cutoff = 1;    ///< nm
    double tolerance = 0; ///< the share of 1/r^p that the short-range part still has at the cut-off
    double beta = 0;      ///< 1/nm

    static EwaldSplit ofCoulomb(const NonbondedSettings& settings);
    static EwaldSplit ofDispersion(const NonbondedSettings& settings);

    /// The smooth part, and its force over r, at a squared distance of a few cut-offs at most.
    [[nodiscard]] double smoothEnergy(double r2) const;
    [[nodiscard]] double smoothForceOverR(double r2) const;

    /// The two as polynomials within the cut-off. The shift is left at zero.
    [[nodiscard]] SmoothPart fit() const;
};

/// The C6 of two atoms on the mesh is strength strength' (radius + radius')^6. The geometric rule is the case
/// of equal radii.
struct MeshDispersion {
    double radius = 0, strength = 0;

    MeshDispersion(LennardJones withItself, DispersionMesh rule);
    [[nodiscard]] double c6With(const MeshDispersion& other) const;
};

} // namespace quadrille
