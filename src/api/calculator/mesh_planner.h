// Chooses a calculator's cut-off, split and mesh, for boxes and charges that may change.
#pragma once

#include "api/calculator/cell.h"
#include "api/calculator/mesh_plan.h"
#include "comm/communicator.h"
#include "core/run_input.h"
#include "gpu_utils/device.h"

#include <functional>

namespace quadrille::api {

/// Gives the present call's positions in its cell, on all ranks together. It may wait for the device.
using PositionReader = std::function<std::vector<Vec3>()>;

/// The mesh's task is either an error, or to be like that of a .tpr.
struct MeshGoal {
    double tolerance = 1e-5;   ///< the root-mean-square error of the Coulomb forces, over their own
    bool pinsCutoff = false;   ///< to the potential's
    std::optional<Box> tprBox; ///< the potential's own mesh is for this box, and others get about its spacing
};

/// On a reproducible device each plan follows from that call's box and charges alone. Elsewhere one is kept
/// while it is still accurate, and not far too fine.
class MeshPlanner {
public:
    MeshPlanner(const MeshGoal& goal, const Topology& topology, DeviceTraits device, Communicator ranks);

    /// The potential with a plan. `chargeCount` is that of `effectiveChargeCount`. All ranks call it
    /// together. Throws UnsupportedError if the mesh is too large.
    [[nodiscard]] NonbondedSettings settingsFor(NonbondedSettings potential, const Cell& cell,
                                                double chargeCount, const PositionReader& positions);
    /// Whether, for the same charges, that would give what it last did.
    [[nodiscard]] bool isSettledFor(const Cell& cell) const;
    /// The atoms are no longer spread as they were, so the next plan is made afresh.
    void forget() { scope_.reset(); }
    /// The system is now another number of copies of itself, which only a fixed plan outlasts.
    void recount(int atomCount);

    [[nodiscard]] const std::optional<MeshPlan>& plan() const { return plan_; }
    /// Null unless there is a plan, and it is fixed.
    [[nodiscard]] const MeshPlan* fixedPlan() const { return isFixed_ && plan_ ? &*plan_ : nullptr; }
    /// Keeps the given plan, or else the present one, or else the next.
    void fix(const std::optional<MeshPlan>& given);
    void release() { isFixed_ = false; }
    /// Of what those two have changed, for ranks to compare.
    [[nodiscard]] std::uint64_t fingerprint() const;

private:
    /// What a plan is chosen for, in rounded numbers.
    struct Scope {
        Vec3 lengths;          ///< nm, of the box vectors
        double separation = 0; ///< nm, between charges
        double density = 0;    ///< 1/nm^3, of the atoms
        double longestCutoff = 0;

        bool operator==(const Scope&) const = default;
    };

    void follow(const NonbondedSettings& potential, const Cell& cell, double chargeCount,
                const PositionReader& positions);
    void followTpr(const NonbondedSettings& potential, const Box& box);
    [[nodiscard]] MeshPlan choose(const NonbondedSettings& potential, const Scope& scope, const Box& box,
                                  const PositionReader& positions) const;
    [[nodiscard]] auto state() const { return std::tuple(plan_, isFixed_, scope_.has_value()); }

    MeshGoal goal_;
    DeviceTraits device_;
    Communicator ranks_;
    double atomCount_, ljShare_;

    std::optional<MeshPlan> plan_;
    bool isFixed_ = false;
    std::optional<Scope> scope_; ///< unless the plan is the caller's

    // As `settingsFor` last had them.
    std::tuple<std::optional<MeshPlan>, bool, bool> lastState_;
    Box lastBox_;
    double lastThickness_ = 0;
};

/// (sum q^2)^2 / sum q^4: the number of charges, if they are alike, in which small ones hardly count.
double effectiveChargeCount(std::span<const Atom> atoms);

} // namespace quadrille::api
