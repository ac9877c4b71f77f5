#pragma once

#include "core/topology.h"
#include "listed/chain_batches.h"

namespace quadrille {

/// The virtual sites, each as a chain with one term. Those of each level are built on atoms, and on sites of
/// earlier levels. Throws InputError if a site is defined twice, or depends on itself.
std::vector<std::vector<ListedChain>> sitesByLevel(const Topology& topology);

} // namespace quadrille
