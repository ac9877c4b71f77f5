#pragma once

#include "dynamics/constraint_groups.h"
#include "dynamics/kernels/stride.h"
#include "gpu_utils/particles.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

namespace quadrille {

/// Takes the leap-frog step of the atoms in ConstraintGroups::pinnedWaters.
class PinnedWaters {
public:
    PinnedWaters(Device& device, std::span<const RigidWater> waters);

    void advance(Particles& particles, Buffer<Float4>& velocities, Totals& totals,
                 const Stride& stride) const;

private:
    Program program_;
    Buffer<int> atoms_;      ///< three for each
    Buffer<Float2> lengths_; ///< nm: O-H and H-H
};

} // namespace quadrille
