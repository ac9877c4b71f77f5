#pragma once

#include "core/molecules.h"
#include "run/runner.h"
#include "simulation/evaluation.h"

namespace quadrille::api {

/// A run's atoms between two steps, as the caller reads and sets them. Positions, velocities and the box are
/// set one by one, and mean something only together, so the run gets them when it next needs them. All ranks
/// make each call together, and the first has the arrays.
class Present {
public:
    /// The runner must outlive it.
    explicit Present(Runner& runner) : runner_(runner) {}

    /// With whatever has been set. Its box is the cell: see core/slab_cell.h.
    [[nodiscard]] const RunState& state() { return cached(); }

    void setPositions(std::vector<Vec3> positions);
    void setVelocities(std::vector<Vec3> velocities);
    /// Unless the positions have been set since the last step, each molecule keeps its shape.
    void setCell(const Box& cell);
    /// `lambdas` give the masses. The run gets everything at once.
    void drawVelocities(double temperature, std::int64_t seed, const Lambdas& lambdas);
    /// The constraints have other lengths.
    void constrainAgain();

    /// Throws SimulationError if the constraints can't be met, and the caller may then set other atoms.
    void handOver();
    /// Before the run moves on.
    void forget();

    const Evaluation& evaluate();
    /// Throws InputError unless `evaluate` has been called for these atoms and lambdas.
    [[nodiscard]] const Evaluation& evaluation() const;
    void forgetEvaluation() { evaluation_.reset(); }
    /// The input has other forces.
    void forgetForces() { probe_.reset(); }

    /// Of dynamics. Returns the greatest force that is left.
    double minimise(double tolerance, std::int64_t stepCount, const Lambdas& lambdas,
                    const std::function<bool()>& isInterrupted);

private:
    RunState& cached();
    RunState& changed();
    void joinMolecules(Frame& frame);

    Runner& runner_;
    RunInput& input_ = runner_.setup().input;
    const Communicator& ranks_ = runner_.setup().ranks;
    std::optional<RunState> state_;
    std::optional<Settling> owed_; ///< if the run has yet to get `state_`
    bool hasNewPositions_ = false;
    std::vector<Branch> molecules_; ///< once they are needed
    std::optional<Context> probe_;  ///< which leaves the run's own lists alone
    std::optional<Evaluation> evaluation_;
};

} // namespace quadrille::api
