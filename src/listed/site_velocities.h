#pragma once

#include "core/run_input.h"
#include "listed/chain_batches.h"

namespace quadrille {

/// The velocities of virtual sites. Nothing in a step needs them, so the host finds them for the frames that
/// are written.
class SiteVelocities {
public:
    /// The topology is that of the whole system, and must outlive it.
    explicit SiteVelocities(const Topology& topology);

    [[nodiscard]] bool hasSites() const { return hasSites_; }

    /// Gives each site the rate at which its construction moves it, when the atoms are at these positions
    /// and have these velocities. The sites must be in place. Does nothing if `velocities` is empty.
    void complete(std::span<Vec3> velocities, std::span<const Vec3> positions, const Box& box);

private:
    const Topology& topology_;
    bool hasSites_;
    std::vector<std::vector<ListedChain>> levels_; ///< empty until they are first needed
};

} // namespace quadrille
