#pragma once

#include "dynamics/constraints/constraint_deviation.h"
#include "dynamics/constraints/lincs_network.h"
#include "dynamics/constraints/turn_log.h"
#include "dynamics/kernels/lincs.h"
#include "dynamics/kernels/settle.h"
#include "gpu_utils/lambda_forecast.h"

namespace quadrille {

/// For a step of `dt` ps, with the limits beyond which it is a fault.
TimeStep timeStepOf(const RunSettings& settings, double dt);

/// What one call of Constraints::move does besides moving the atoms.
struct ConstraintPass {
    bool isOddStep = false; ///< serves stepOfFault and wasMovedIn
    bool countsStep = true; ///< in Status::step
    /// For atoms that are frozen along some axes only: whether to note their places first and clear their
    /// motion along those axes, and whether to undo afterwards what constraints have done along them.
    bool holdsBefore = true, holdsAfter = true;
    const ImpulseArrays* impulses = nullptr; ///< see Constraints::takesImpulses
};

/// Moves a domain's atoms for any integrator or minimiser, and keeps their constraints and frozen axes. Each
/// velocity's w holds the inverse of the atom's weight. The totals have the slots of kernels/tally.h. All
/// ranks make each call together.
class Constraints {
public:
    /// How two atoms share a correction. With equal weights, it is the shortest one.
    enum class Weights { Masses, Equal };

    /// The arguments must outlive it.
    Constraints(Device& device, const RunInput& input, Domain& domain, Particles& particles,
                Weights weights = Weights::Masses);

    /// Builds the per-atom tables again, for the domain's new atoms.
    void adopt();

    /// See Forecast::prepare.
    void prepare(std::int64_t first, std::int64_t end)
    {
        if (moving_) moving_->lambdas.prepare(first, end, /*state=*/{});
    }

    /// If lambda moves, this must precede each step's `move`, and follow any change of the masses in
    /// `velocities`.
    void expectMove(const Buffer<Float4>& velocities, bool wantsVirial)
    {
        if (moving_ && domain_.ranks().isAlone()) followLambda(velocities, wantsVirial);
    }

    [[nodiscard]] bool exist() const
    {
        return whole_.find(Interaction::Constraint) != nullptr || whole_.find(Interaction::Settle) != nullptr;
    }

    /// Kicks the velocities by the forces, corrects them so that the drift will keep the constraints, and
    /// drifts. The three are one pass, which reads each array once: see kernels/time_step.h.
    void move(Buffer<Float4>& velocities, Totals& totals, TimeStep step, ConstraintPass pass);

    /// Whether one `move` can be a whole step of stochastic dynamics, which spares a GPU four launches. It is
    /// the same on all ranks.
    [[nodiscard]] bool takesImpulses() const
    {
        return stochastic_ && (!network_ || network_->takesImpulses());
    }

    /// The first puts the positions on the constraints, and the second the velocities along them. Both come
    /// before the step numbered `next`, and clear the forces.
    void constrainPositions(const Buffer<Float4>& velocities, Totals& totals, TimeStep step,
                            std::int64_t next);
    void constrainVelocities(Buffer<Float4>& velocities, Totals& totals, TimeStep step, std::int64_t next);

    /// A `move` that changes only the velocities. It neither counts the step nor holds frozen axes
    /// afterwards.
    void tryMove(Buffer<Float4>& velocities, Totals& totals, TimeStep step, bool isOddStep, bool wantsVirial);

    /// Takes from the velocities their part that would stretch a constraint.
    void project(Buffer<Float4>& velocities, Totals& totals, TimeStep step);

    /// Moves the atoms by the velocities alone, and counts no step. It clears the forces. A probe is a move
    /// so short that LINCS need only project it on the constraints. It gives their virial.
    void displace(Buffer<Float4>& velocities, Totals& totals, TimeStep step, bool isProbe);

    /// Moves each atom by box vectors into the brick [0, a.x) x [0, b.y) x [0, c.z), which voids a pair list.
    /// An atom stays in its image along the `unwrappedAxes`, and those that any `traits` say are frozen.
    void wrap(const Buffer<int>* traits = nullptr) const;

    void measureDeviation(Totals& totals)
    {
        if (deviation_) deviation_->measure(particles_, totals);
    }

    [[nodiscard]] TurnLog& turns() { return turns_; }

private:
    struct PinnedWaters {
        Program program;
        Buffer<int> atoms;      ///< three for each
        Buffer<Float2> lengths; ///< nm: O-H and H-H
    };

    /// What lengths and masses that move with lambda need.
    struct Moving {
        Program program;
        LambdaForecast lambdas;
        bool hasLengths;
    };

    /// Before a move of the start, which ends at this step.
    void expectMoveTo(std::int64_t step, const Buffer<Float4>& velocities);
    void followLambda(const Buffer<Float4>& velocities, bool wantsVirial);

    /// Those that one launch moves: the stars, the waters and the loose atoms.
    void storeGroups(const ConstraintGroups& groups, const Topology& share);
    /// Whether any atom of the whole system is frozen along some axes only. All ranks ask together.
    [[nodiscard]] bool holdsAtoms();

    Device& device_;
    const Topology& whole_;
    const RunSettings& settings_;
    Domain& domain_;
    Particles& particles_;
    Weights weights_;
    std::optional<bool> holdsAtoms_;
    TurnLog turns_{device_, whole_, domain_};
    Program program_{device_, "dynamics/kernels/leap_frog.h"};
    std::optional<Program> stochastic_; ///< the same kernels, with impulses
    std::optional<Program> projection_;
    Buffer<Float4> noForces_{device_, 0}; ///< for that
    Buffer<Float2> noForecast_{device_, 0};
    GroupRanges ranges_{};
    Buffer<Int4> members_{device_, 0};
    Buffer<int> shapeOf_{device_, 0}, looseAtoms_{device_, 0};
    Buffer<StarShape> starShapes_{device_, 0};
    Buffer<WaterShape> waterShapes_{device_, 0};
    Buffer<HeldAtom> heldAtoms_{device_, 0};
    Buffer<Link> noLinks_{device_, 0};
    Buffer<StagedAtom> noneStaged_{device_, 0};
    std::optional<LincsNetwork> network_;
    std::optional<PinnedWaters> pinned_;
    std::optional<Moving> moving_;
    int starShapeCount_ = 0;
    std::optional<ConstraintDeviation> deviation_;
};

/// The step during which the first fault was raised.
std::int64_t stepOfFault(const Status& status);

/// Whether the atom moved in this step, which is the last that ran, and may have met a fault.
bool wasMovedIn(std::int64_t step, Float4 position);

} // namespace quadrille
