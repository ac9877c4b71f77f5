#pragma once

#include "alchemy/kernels/layout.h"
#include "core/topology.h"

namespace quadrille {

/// The bonded terms and restraints of a share whose states differ. A term's energy slot is `firstSlot` plus
/// its Interaction.
std::vector<PerturbedTerm> perturbedTermsOf(const Topology& share, int firstSlot);

} // namespace quadrille
