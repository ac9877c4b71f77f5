#pragma once

#include "core/outline.h"
#include "gpu_utils/kernels/dialect.h"

namespace quadrille {

/// What replicas trade, between two steps. The arrays are as the device has them, since converting them would
/// take a small system as long as tens of its steps. Only the first rank has those.
struct Configuration {
    Box box;
    std::vector<Float4> positions, velocities;
    CouplingState coupling; ///< without the kinetic energies

    /// Becomes the other, with its velocities times `factor`. The masses stay, and so do the thermostat and
    /// the work that has been done.
    void replaceBy(Configuration other, double factor);
};

Configuration outlineOf(const Configuration& configuration);
void carryFields(Parcel& parcel, Configuration& configuration);

} // namespace quadrille
