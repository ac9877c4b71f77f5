#pragma once

#include "core/box.h"
#include "core/settings.h"
#include "core/topology.h"

namespace quadrille {

/// The system at one step. A vector that was not asked for is empty.
struct Frame {
    std::int64_t step = 0;
    double time = 0; ///< ps
    Box box;
    std::vector<Vec3> positions;  ///< nm
    std::vector<Vec3> velocities; ///< nm/ps, half a step earlier
    std::vector<Vec3> forces;     ///< kJ/mol/nm
};

/// All that a run starts from: what a .tpr file holds.
struct RunInput {
    Topology topology;
    RunSettings settings;
    Frame start; ///< with positions and velocities
};

} // namespace quadrille
