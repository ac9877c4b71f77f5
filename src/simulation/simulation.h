// A molecular dynamics run, on one device for each rank. It does no I/O: the caller pulls reports from it.
#pragma once

#include "core/energies.h"
#include "core/run_state.h"
#include "dynamics/constraint_warning.h"
#include "nbnxm/halo/pair_halo.h"
#include "nbnxm/plan/list_plan.h"

#include <limits>
#include <memory>
#include <optional>

namespace quadrille {

/// The outputs that a step is due for, on GROMACS's schedule.
struct DueOutputs {
    bool positions = false, velocities = false, forces = false; ///< for the .trr
    bool compressed = false;                                    ///< positions for the .xtc
    bool energies = false; ///< for the .edr: every nstenergy steps, and the last
    bool log = false;      ///< every nstlog steps, the first and the last
    bool averages = false; ///< every nstcalcenergy steps: these energies, and no others, enter averages
    bool last = false;     ///< the run's last step, whose frame has positions and velocities
};

/// What the last step of a call to Simulation::advance gave.
struct Report {
    std::int64_t step = 0;
    DueOutputs due;
    std::optional<Energies> energies; ///< if due for `energies`, `log` or `averages`
    std::optional<Frame>
        frame; ///< with what the other outputs need, on the first rank; in any periodic image
    std::function<std::vector<Vec3>()> compressed; ///< the positions for the .xtc, which any thread may fetch
    std::string listNote; ///< for the log, once: the atoms have outrun the plan of the pair list
    std::vector<ConstraintWarning> constraintWarnings; ///< of all the call's steps, on the first rank
};

struct Descent;

/// Runs steps `firstStep` to `firstStep + stepCount`, both included, as GROMACS does. All ranks make it, and
/// advance it, together.
class Simulation {
public:
    /// The device and the input must outlive it. Every rank has the whole input.
    Simulation(Device& device, const RunInput& input, const Decomposition& decomposition = {});
    ~Simulation();

    /// Runs steps up to the first that is due for an output, but stops short of `untilStep`, and waits for
    /// the device. Where the caller stops changes no bit of the trajectory. Needs `!finished()` and
    /// `untilStep > nextStep()`. Throws SimulationError, mostly as a BlowUp, if the system blows up.
    Report advance(std::int64_t untilStep = std::numeric_limits<std::int64_t>::max());

    /// The run before `nextStep()`, with the atoms on the first rank only. It changes no bit of the
    /// trajectory.
    [[nodiscard]] RunState state();

    /// Goes on from a state that every rank has, instead of the input's start. It must precede every step.
    void resume(const RunState& state);

    /// The potential energies of a frame that every rank has, and its forces if its step is due for them. The
    /// run can't be advanced afterwards.
    Report evaluate(const Frame& frame, bool placeSites);

    /// In place of `advance`, for an input from `adaptToMinimisation`: goes on to the next configuration of
    /// lower energy. Once there is none to look for, or if it `mustEnd`, it gives the outcome instead.
    Descent descend(bool mustEnd);

    /// After a BlowUp, on all ranks together: those that no Report has had.
    [[nodiscard]] std::vector<ConstraintWarning> lastConstraintWarnings();

    /// The first step that has not been run.
    [[nodiscard]] std::int64_t nextStep() const;
    /// The greatest number there is, for a run without an end.
    [[nodiscard]] std::int64_t lastStep() const;
    [[nodiscard]] bool finished() const;

    /// The last step's frame will have only what the trajectories are due for.
    void forgoFinalFrame();

    [[nodiscard]] const ListPlan& plan() const;
    [[nodiscard]] const Nonbonded& nonbonded() const;
    /// For a run that has finished: its lists are still those of the last step.
    [[nodiscard]] Nonbonded& nonbonded();
    [[nodiscard]] const Domain& domain() const;
    [[nodiscard]] const PairHalo& halo() const;

private:
    class Run;
    std::unique_ptr<Run> run_;
};

} // namespace quadrille
