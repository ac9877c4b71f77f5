#pragma once

#include "dynamics/constraint_groups.h"
#include "dynamics/kernels/atom_groups.h"
#include "dynamics/kernels/stride.h"
#include "gpu_utils/particles.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

namespace quadrille {

/// Takes the leap-frog step of the atoms in ConstraintGroups::network.
class LincsNetwork {
public:
    LincsNetwork(Device& device, const Topology& topology, std::span<const DistanceConstraint> constraints);

    void advance(Particles& particles, Buffer<Float4>& velocities, Totals& totals, const Stride& stride);

    /// For the review that follows, in the launch that moves the other atoms. An axis is a link's direction
    /// before the step, with its length in w.
    [[nodiscard]] const Buffer<Link>& links() const { return links_; }
    [[nodiscard]] const Buffer<Float4>& axes() const { return axes_; }

private:
    struct Tables;
    LincsNetwork(Device& device, int homeCount, const Tables& tables);

    Program program_;
    int homeCount_;
    bool hasTriangles_;
    Buffer<Link> links_;
    Buffer<int> couplingStarts_;
    Buffer<LinkCoupling> couplings_;
    Buffer<int> atoms_, linkStarts_, linksOfAtom_;
    Buffer<Float4> axes_, terms_, otherTerms_;
    Buffer<float> sums_;
};

} // namespace quadrille
