// Molecular dynamics, on one device for each rank. It does no I/O: the caller collects reports from it.
#pragma once

#include "context/context.h"
#include "external/externals.h"
#include "gpu_utils/timeline.h"
#include "listed/site_velocities.h"
#include "nbnxm/plan/list_planner.h"
#include "simulation/configuration.h"
#include "simulation/schedule.h"

namespace quadrille {

/// What a simulation is made of.
struct Methods {
    ForceKinds forces = allForces();
    std::unique_ptr<Integrator> (*integrator)(const IntegratorSetup&) = makeIntegrator;
    ForceLinks links;
};

/// Runs steps `firstStep` to `firstStep + stepCount`, both included, as GROMACS does. All ranks make it, and
/// advance it, together. Where the caller stops changes no bit of the trajectory.
class Simulation {
public:
    /// The device and the input must outlive it. All ranks but the first need only an outline of the input.
    Simulation(Device& device, const RunInput& input, const Decomposition& decomposition = {},
               const Methods& methods = {});

    /// Gives the device the steps up to the first that is due for an output, but stops short of `untilStep`.
    /// Unless messages go through MPI, it waits only at a step that searches for pairs or has a frame, so
    /// several simulations can keep one device busy. Needs `!finished()` and `untilStep > nextStep()`.
    /// `collect` must follow.
    void submit(std::int64_t untilStep = never);
    /// Waits for those steps, and reports the last. Both throw a BlowUp if the system blows up.
    Report collect();

    /// Both in turn. The host does any work of `meanwhile` between them.
    Report advance(std::int64_t untilStep = never, const std::function<void()>& meanwhile = {})
    {
        const Phase phase(context_.device, "steps");
        submit(untilStep);
        if (meanwhile) meanwhile();
        return collect();
    }

    /// The run before `nextStep()`, with the atoms on the first rank only.
    [[nodiscard]] RunState state();
    /// Goes on from a state instead of the input's start, with the atoms of the first rank's. It comes
    /// between two steps, once any Report::passedAverages have been taken, and so do the next three.
    void resume(const RunState& state);

    /// Goes on with other atoms, or in another box, at the same step. Throws SimulationError if they can't be
    /// settled, and is then as it was.
    void replace(RunState state, const Settling& settling);
    /// Once the input has other temperatures.
    void followTemperatures();
    /// Plans the pair lists for at least this temperature, in K.
    void expectHeat(double temperature);

    /// For replica exchange, between two steps, once any Report::passedAverages have been taken. On one rank,
    /// `takeOn` keeps the buffers and the recorded steps, and does not wait for the device.
    [[nodiscard]] Configuration configuration();
    void takeOn(const Configuration& configuration);
    /// Has the next step search for pairs, as it does after `takeOn` and `resume`.
    void searchNext();

    /// After a BlowUp, on all ranks together: those that no Report has had.
    [[nodiscard]] std::vector<ConstraintWarning> lastConstraintWarnings()
    {
        return integrator_->turns().take();
    }

    /// The first step that has not been submitted.
    [[nodiscard]] std::int64_t nextStep() const { return nextStep_; }
    [[nodiscard]] bool finished() const { return nextStep_ > settings_.lastStep(); }
    /// By an external force, at the last step that was submitted.
    [[nodiscard]] bool isAskedToStop() const { return externals_ != nullptr && externals_->asksToStop(); }

    /// The last step's frame will have only what the trajectories are due for.
    void forgoFinalFrame() { hasFinalFrame_ = false; }

    /// Lets a GPU that is alone, or GPUs that are all peers, run on through most searches, and through the
    /// steps whose energies only enter the averages. Those then come in Report::passedAverages.
    void runAhead();
    /// The multiples of this are the steps at which the host waits anyway, for a search.
    [[nodiscard]] int waitInterval() const { return schedule_.waitIntervalAt(nextStep_); }

    [[nodiscard]] const ListPlan& plan() const { return planner_.plan(); }
    /// Once the run has finished, its lists are still those of the last step.
    [[nodiscard]] Context& context() { return context_; }

private:
    /// False if the host knows that the lists were stale, and so has left the step undone.
    bool step(const StepWork& work);
    /// The same for a step at which an external force acts. It may also find that an earlier step is undone.
    bool splitStep(StepWork work);
    void beginStep(const StepWork& work);
    void endStep(const StepWork& work);
    void repartition(const StepWork& work);
    void followBox();
    void foldBox();

    void runBatches();
    /// False if a step was left undone.
    bool runBatch(std::span<const StepWork> batch);
    /// Calls `run`, which does this `part` of the batch, or replays it if the host is not needed within.
    void give(std::span<const StepWork> batch, std::string_view part, const std::function<void()>& run);
    [[nodiscard]] std::vector<StepWork> nextBatch() const;
    void checkDevice();
    [[noreturn]] void explain(bool wasStepping);

    [[nodiscard]] Box box() const;
    void readFrame(const Buffer<Float4>& velocities);
    void readEnergies();
    [[nodiscard]] Energies energiesOf(std::int64_t step, const Readings& readings);
    void openLedger();

    const RunSettings& settings_;
    Context context_;
    Externals* externals_ = context_.forces.find<Externals>(); ///< null if there are none
    Recordings recordings_{context_.device};
    std::unique_ptr<Integrator> integrator_;
    ListPlanner planner_{context_.input, context_.domain, integrator_->velocities()};
    Schedule schedule_{settings_, planner_.plan(), integrator_->coupling()};
    std::optional<std::vector<std::vector<ListedChain>>> siteLevels_; ///< on the first rank, once needed
    bool hasOwnBox_ = settings_.boxMoves();                           ///< which may differ from the input's
    bool hasFinalFrame_ = true;
    std::optional<Ledger> ledger_; ///< on a GPU that is alone, or among peers

    std::int64_t nextStep_ = settings_.firstStep, untilStep_ = never;
    std::int64_t firstUnreported_ = nextStep_;
    std::optional<std::int64_t> checkedStep_;
    std::optional<std::int64_t> begunStep_; ///< which stale lists have stopped after Integrator::beforeForces
    Report report_;                         ///< of the steps that have been submitted
};

} // namespace quadrille
