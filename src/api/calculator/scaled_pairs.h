// A calculator's 1-4 pairs. Unlike those of the bonded terms, they follow new charges and give dE/dq.
#pragma once

#include "forces/provider.h"

namespace quadrille::api {

/// A pair has its own C6, C12 and product of charges, and besides those a share of what its atoms have.
struct ScaledPair {
    std::array<int, 2> atoms{};
    LennardJones own;
    double chargeProduct = 0; ///< e^2
    double coulombScale = 0, ljScale = 0;
};

/// Makes these the topology's only interactions: a list of Interaction::ChargedPair14, with the two scales as
/// further parameters.
void assignScaledPairs(Topology& topology, std::span<const ScaledPair> pairs);

/// Those that were assigned, or else the pairs of every kind that a .tpr has.
std::vector<ScaledPair> scaledPairsOf(const Topology& topology);

/// Of the assigned pairs. Its terms are "LJ-14" and "Coulomb-14".
extern const ForceKind scaledPairForces;

} // namespace quadrille::api
