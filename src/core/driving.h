// What drives a system out of equilibrium, other than a force.
#pragma once

#include "core/box.h"

#include <vector>

namespace quadrille {

struct DrivingSettings {
    std::vector<Vec3> accelerations; ///< nm/ps^2, by Atom::accelerationGroup; empty if all are zero
    double cosineAcceleration = 0;   ///< nm/ps^2 along x, times cos(2 pi z / the box's height)
    Box deformation;                 ///< deform: the velocity of each box vector, nm/ps

    [[nodiscard]] bool deforms() const { return deformation != Box{}; }
};

} // namespace quadrille
