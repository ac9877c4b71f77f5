#pragma once

#include "core/settings.h"
#include "dynamics/constraints/constraint_groups.h"
#include "dynamics/constraints/impulse_arrays.h"
#include "dynamics/constraints/network_pieces.h"
#include "dynamics/kernels/time_step.h"
#include "gpu_utils/kernels/lambdas.h"
#include "gpu_utils/particles.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

namespace quadrille {

/// Does Constraints::move for the atoms in ConstraintGroups::network.
class LincsNetwork {
public:
    LincsNetwork(Device& device, const Topology& topology, std::span<const DistanceConstraint> constraints,
                 const RunSettings& settings);

    void advance(Particles& particles, Buffer<Float4>& velocities, Totals& totals, const TimeStep& step,
                 const ImpulseArrays& impulses);

    /// Whether `advance` may be given impulses.
    [[nodiscard]] bool takesImpulses() const { return takesImpulses_; }

    /// Takes on the lengths of the present step, and the masses in `velocities`. `program` is
    /// kernels/moving_constraints.h.
    void follow(const Program& program, const Buffer<StepLambdas>& lambdas, const Particles& particles,
                const Buffer<Float4>& velocities);

    /// For the review that follows, in the launch that moves the other atoms. An axis is a link's direction
    /// before the step, with its length in w.
    [[nodiscard]] const Buffer<Link>& links() const { return links_; }
    [[nodiscard]] const Buffer<Float4>& axes() const { return axes_; }

    /// If there are any, `advance` leaves these atoms where they are, and that launch is to move them.
    [[nodiscard]] int stagedCount() const { return pieces_ ? static_cast<int>(atoms_.size()) : 0; }
    [[nodiscard]] const Buffer<int>& atoms() const { return atoms_; }
    [[nodiscard]] const Buffer<StagedAtom>& staged() const { return staged_; }

private:
    struct Pieces {
        Program program;
        int size;
        Buffer<PieceLink> links;
        Buffer<PieceAtom> atoms;
    };

    /// The series converges half as fast within a triangle, whose links therefore get as many terms again:
    /// Hess, J. Chem. Theory Comput. 4, 116 (2008).
    [[nodiscard]] int termCountAt(int order) const { return hasTriangles_ ? 2 * order : order; }

    Device& device_;
    Program program_{device_, "dynamics/kernels/lincs_network.h", {}, {fewestLightItemsShared}};
    int homeCount_;
    size_t linkCount_;
    bool hasTriangles_ = false, takesImpulses_ = false;
    Buffer<Link> links_{device_, linkCount_};
    Buffer<LinkCoupling> couplings_{device_, 0};
    Buffer<int> couplingStarts_{device_, 0}, atoms_{device_, 0}, linkStarts_{device_, 0},
        linksOfAtom_{device_, 0};
    Buffer<Float4> axes_{device_, linkCount_}, terms_{device_, linkCount_}, otherTerms_{device_, linkCount_};
    Buffer<float> sums_{device_, linkCount_};
    std::optional<Pieces> pieces_; ///< on a GPU, unless the network is too densely connected
    Buffer<StagedAtom> staged_{device_, 0};
};

} // namespace quadrille
