// Bonded terms and virtual sites are both evaluated on chains of atoms: see kernels/chains.h.
#pragma once

#include "listed/force_slots.h"
#include "listed/kernels/chain_layout.h"

#include <optional>

namespace quadrille {

struct ChainTerm {
    int form = 0; ///< a BondedForm or a SiteForm
    std::vector<float> parameters;
    int energySlot = 0;
};

struct ListedChain {
    std::vector<int> atoms; ///< at most longestChain
    std::vector<ChainTerm> terms;
    std::optional<int> site;      ///< the virtual site that is built on the atoms
    std::optional<int> fifthAtom; ///< that a CMAP term looks at, but puts no force on
};

/// Chains on a device, sorted into batches of like ones.
class ChainBatches {
public:
    ChainBatches(Device& device, std::span<const ListedChain> chains);

    /// What to launch a kernel on.
    [[nodiscard]] int itemCount() const;

    Buffer<Batch> batches;
    Buffer<BatchTerm> terms;
    Buffer<float> parameters;
    Buffer<int> atoms;
    ForceSlots forces; ///< its places are laid out as `atoms` is

private:
    struct Layout;
    ChainBatches(Device& device, const Layout& layout);
};

} // namespace quadrille
