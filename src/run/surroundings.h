#pragma once

#include "context/context.h"
#include "run/outputs.h"
#include "run/timing.h"
#include "run/trace.h"
#include "run/watch.h"

namespace quadrille {

class Plumed;

/// What surrounds the steps of any run: the device, any PLUMED, the files and the log's head and tail. All
/// ranks make the calls together, and the first writes.
class Surroundings {
public:
    /// Checks the outputs, and opens the device.
    explicit Surroundings(const RunSetup& setup);
    ~Surroundings();

    /// Touches no file. The first rank throws if the outputs can't be written: see OutputPlan.
    void planOutputs();

    [[nodiscard]] Device& device() const { return *device_.selection.device; }
    /// Claims room on a GPU that simulations take turns on. Returns whether it had to wait for that.
    bool awaitMemory();
    /// If the run has it, and the `watch` then heeds it. Unlike the outputs, it opens its files at once.
    void startPlumed(RunWatch& watch);
    /// See StartedPlumed::joinsSet.
    [[nodiscard]] bool plumedJoinsSet() const { return plumedJoinsSet_; }
    /// Beside PLUMED, for the next of the input's external terms. It must outlive this.
    void link(ExternalForce& force);
    /// For the run's own forces, and for those of configurations that are only tried.
    [[nodiscard]] ForceLinks links() const;
    [[nodiscard]] ForceLinks linksToProbes() const;
    /// After the last step. The run `isComplete` unless it was stopped to be continued.
    void endPlumed(bool isComplete);

    /// Once the run is ready for its first step.
    void endStartUp() { startUp_.reset(); }

    /// For Report::passedAverages, which must precede the energies of later steps.
    void average(const std::function<std::vector<Energies>()>& passed);
    /// No file is touched before the first report, which shows that the input and the device work.
    void write(Report report, const Context& context);
    /// Begins the files, unless that has been done.
    void open(const Context& context);
    /// Leaves them to other runs. Nothing more is written.
    void close() { outputs_.reset(); }
    /// The first step, from `step` on, that an observer is due at.
    std::int64_t nextDue(std::int64_t step);
    /// Before the step whose state `writeCheckpoint` will get.
    void expectCheckpoint();
    /// Returns the file's name, on the first rank.
    std::string writeCheckpoint(Checkpoint checkpoint);

    void log(const std::string& paragraph);
    /// In the log and on the console.
    void announce(const std::string& paragraph);
    void warnOf(std::span<const ConstraintWarning> warnings);

    /// Logs the averages, the paragraphs of `costs`, and the speed.
    void finish(const Timing& timing, const std::vector<std::string>& costs = {});

private:
    void hearPlumed();

    const RunSetup& setup_;
    std::unique_ptr<Trace> trace_; ///< if it was asked for
    std::optional<Phase> startUp_;
    std::optional<OutputPlan> plan_; ///< these two on the first rank
    std::optional<Outputs> outputs_;
    std::shared_ptr<void> memoryClaim_;
    RunDevice device_;
    std::unique_ptr<Plumed> plumed_; ///< on the first rank
    bool plumedJoinsSet_ = false;
    std::vector<ExternalForce*> externals_, probes_; ///< PLUMED's come first
    bool isOpen_ = false;
    std::optional<std::int64_t> dueStep_;
};

} // namespace quadrille
