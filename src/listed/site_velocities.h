#pragma once

#include "core/run_input.h"
#include "listed/site_levels.h"

namespace quadrille {

/// Gives each virtual site the rate at which its construction moves it, when the atoms of the whole system
/// are at these positions and have these velocities. The sites must be in place. Nothing in a step needs
/// this, so the host does it for the frames that are written.
void findSiteVelocities(std::span<const std::vector<ListedChain>> levels, std::span<Vec3> velocities,
                        std::span<const Vec3> positions, const Box& box);

} // namespace quadrille
