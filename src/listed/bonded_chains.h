#pragma once

#include "core/settings.h"
#include "core/topology.h"
#include "listed/chain_batches.h"

namespace quadrille {

/// The energy slots: one for each potential, then two for each pair of energy groups, which hold its LJ-14
/// and Coulomb-14, then one for each kind of restraint, then two more for each pair of groups, for the LJ
/// (SR) and Coulomb (SR) of nonbonded pairs. Names are in the order of an .edr file.
struct BondedSlots {
    std::vector<std::string> potentials;
    int groupPairCount = 0; ///< 1 if there are 1-4 pairs but no groups
    std::vector<std::string> restraints;
    int positionRestraintCount = 0; ///< the first of those
    int shortRangePairCount = 0;    ///< as `groupPairCount`, for Interaction::NonbondedPair

    [[nodiscard]] int count() const
    {
        return static_cast<int>(potentials.size() + restraints.size()) +
               2 * (groupPairCount + shortRangePairCount);
    }
};

BondedSlots bondedSlotsOf(const Topology& topology);

/// A topology's bonded terms that are not perturbed, put on as few chains as is easy.
struct BondedChains {
    std::vector<ListedChain> chains;
    std::vector<Float4> mapPoints; ///< see kernels/correction_maps.h
    BondedSlots slots;
};

/// If `reproducible`, terms share a chain only if they have the same first atom, and so always the same rank.
BondedChains chainBondedTerms(const Topology& topology, const NonbondedSettings& settings, bool reproducible);

} // namespace quadrille
