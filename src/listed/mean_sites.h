#pragma once

#include "gpu_utils/particles.h"
#include "listed/chain_batches.h"

namespace quadrille {

/// The sites of [ virtual_sitesn ], which may have more atoms than fit a chain. None may be built on another.
class MeanSites {
public:
    /// Each has one term, with a weight for each of its atoms.
    MeanSites(Device& device, std::span<const ListedChain> chains);

    void construct(Particles& particles) const;

    /// The construction is linear, so this leaves the virial as it is.
    void spread(Particles& particles, Buffer<ForceSum>* sums);

private:
    Device& device_;
    Program program_{device_, "listed/kernels/mean_sites.h"};
    Buffer<int> sites_{device_, 0}, starts_{device_, 0}, atoms_{device_, 0};
    Buffer<float> weights_{device_, 0};
    std::optional<ForceSlots> forces_;
};

} // namespace quadrille
