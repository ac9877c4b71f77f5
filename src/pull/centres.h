#pragma once

#include "comm/pooled_sums.h"
#include "domdec/domain.h"
#include "pull/plan.h"

namespace quadrille {

/// The centres of the pull groups, on the device. Every rank has them all, and makes each call with the
/// others.
class Centres {
public:
    /// The arguments must outlive it. The troubles of the groups follow those of the coordinates.
    Centres(Device& device, const Domain& domain, const PullPlan& plan, bool followsCentres,
            Buffer<Trouble>& troubles);

    /// Finds the members among the domain's new atoms.
    void adopt();

    /// If the groups follow their centres, finds those afresh from the PBC atoms.
    void anchor(const Particles& particles);
    /// The x, y and z of each group's anchor at this step.
    [[nodiscard]] std::vector<double> anchorsAt(std::int64_t step) const;
    void setAnchors(std::span<const double> numbers);

    /// Begins to find the centres of all groups but the cylinders, without waiting for other ranks.
    void start(const Particles& particles);
    /// Completes that. With `velocities` it serves constraints, and otherwise it notes groups that are too
    /// wide.
    void finish(const Particles& particles, const Buffer<Float4>* velocities = nullptr);
    /// Follows that, if there are any.
    void findCylinders(const Particles& particles, PullTask task, const Buffer<CoordinatePlan>& coordinates,
                       const Buffer<float>& references);

    /// The pulled atoms at home, each with its memberships.
    struct Atoms {
        int count = 0;
        Buffer<int> starts;
        Buffer<Member> members;
    };

    Buffer<GroupPlan> plans;
    Buffer<Centre> centres;
    Buffer<Float4> anchors; ///< see anchorPlace
    Atoms atoms;

private:
    /// Members in the order of their groups, in chunks of one group each.
    struct Chunks {
        int count = 0;
        Buffer<Member> members;

        void assign(std::span<const Member> all);
    };

    void offerPbcAtoms(const Particles& particles);
    void takePbcAtoms();
    void sum(const Particles& particles, bool isOnAtoms, const Buffer<Float4>* velocities, bool isWatched);

    const Domain& domain_;
    const PullPlan& plan_;
    bool followsCentres_;
    Buffer<Trouble>& troubles_;
    Program program_;
    Chunks groupChunks_, cylinderChunks_;
    PooledSums groupSums_;
    std::optional<PooledSums> cylinderSums_;
    std::optional<PooledSums> pbcAtoms_; ///< on several ranks, if any group has one
    Buffer<int> localPbcAtoms_;
};

} // namespace quadrille
