#pragma once

#include "core/settings.h"
#include "core/topology.h"
#include "listed/chain_batches.h"

namespace quadrille {

/// A topology's bonded terms, put on as few chains as is easy.
struct BondedChains {
    std::vector<ListedChain> chains;
    std::vector<std::string> energyNames; ///< by energy slot, in the order of an .edr file
};

BondedChains chainBondedTerms(const Topology& topology, const NonbondedSettings& settings);

} // namespace quadrille
