// Bonded terms and virtual sites are both evaluated on chains of atoms: see kernels/chains.h.
#pragma once

#include "listed/force_slots.h"
#include "listed/kernels/chain_layout.h"

#include <boost/container/small_vector.hpp>

#include <optional>

namespace quadrille {

struct ChainTerm {
    int form = 0; ///< a BondedForm or a SiteForm
    std::vector<float> parameters;
    int energySlot = 0;
};

using ChainTerms = std::vector<ChainTerm>;

/// Ranks make these again at every migration, so a chain allocates no memory of its own.
struct ListedChain { // NOLINT(bugprone-exception-escape): moving the atoms allocates nothing
    using Atoms = boost::container::small_vector<int, longestChain>;

    Atoms atoms;                             ///< at most longestChain, unless they are those of a mean site
    std::shared_ptr<const ChainTerms> terms; ///< which many have in common
    std::optional<int> site;                 ///< the virtual site that is built on the atoms
    std::optional<int> fifthAtom;            ///< that a CMAP term looks at, but puts no force on
};

inline std::shared_ptr<const ChainTerms> onlyTerm(const ChainTerm& term)
{
    return std::make_shared<const ChainTerms>(1, term);
}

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
