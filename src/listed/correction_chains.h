#pragma once

#include "core/topology.h"
#include "listed/chain_batches.h"

namespace quadrille {

/// Adds two chains for each CMAP term, and returns the points of their maps. See kernels/correction_maps.h.
std::vector<Float4> chainCorrectionMaps(const InteractionList& list, std::span<const CorrectionMap> maps,
                                        int energySlot, std::vector<ListedChain>& chains);

} // namespace quadrille
