#pragma once

#include "dynamics/constraints/constraint_groups.h"
#include "dynamics/kernels/atom_groups.h"
#include "dynamics/kernels/time_step.h"
#include "gpu_utils/particles.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

namespace quadrille {

/// Does Constraints::move for the atoms in ConstraintGroups::network.
class LincsNetwork {
public:
    LincsNetwork(Device& device, const Topology& topology, std::span<const DistanceConstraint> constraints);

    void advance(Particles& particles, Buffer<Float4>& velocities, Totals& totals, const TimeStep& step);

    /// For the review that follows, in the launch that moves the other atoms. An axis is a link's direction
    /// before the step, with its length in w.
    [[nodiscard]] const Buffer<Link>& links() const { return links_; }
    [[nodiscard]] const Buffer<Float4>& axes() const { return axes_; }

private:
    Device& device_;
    Program program_{device_, "dynamics/kernels/lincs_network.h"};
    int homeCount_;
    size_t linkCount_;
    bool hasTriangles_ = false;
    Buffer<Link> links_{device_, linkCount_};
    Buffer<LinkCoupling> couplings_{device_, 0};
    Buffer<int> couplingStarts_{device_, 0}, atoms_{device_, 0}, linkStarts_{device_, 0},
        linksOfAtom_{device_, 0};
    Buffer<Float4> axes_{device_, linkCount_}, terms_{device_, linkCount_}, otherTerms_{device_, linkCount_};
    Buffer<float> sums_{device_, linkCount_};
};

} // namespace quadrille
