#pragma once

#include "context/context.h"
#include "run/outputs.h"
#include "run/timing.h"
#include "run/trace.h"

namespace quadrille {

/// What surrounds the steps of any run: the device, the files and the log's head and tail. All ranks make the
/// calls together, and the first writes.
class Surroundings {
public:
    /// Checks the outputs, and opens the device.
    explicit Surroundings(const RunSetup& setup);

    [[nodiscard]] Device& device() const { return *device_.selection.device; }
    /// Claims room on a GPU that simulations take turns on. Returns whether it had to wait for that.
    bool awaitMemory();
    /// Once the run is ready for its first step.
    void endStartUp() { startUp_.reset(); }

    /// No file is touched before the first report, which shows that the input and the device work.
    /// For Report::passedAverages, which must precede the energies of later steps.
    void average(const std::function<std::vector<Energies>()>& passed);
    void write(const Report& report, const Context& context);
    /// The first step, from `step` on, that an observer is due at.
    std::int64_t nextDue(std::int64_t step);
    /// Returns the file's name, on the first rank.
    std::string writeCheckpoint(Checkpoint checkpoint);

    void log(const std::string& paragraph);
    /// In the log and on the console.
    void announce(const std::string& paragraph);
    void warnOf(std::span<const ConstraintWarning> warnings);

    /// Logs the averages, the paragraphs of `costs`, and the speed.
    void finish(const Timing& timing, const std::vector<std::string>& costs = {});

private:
    void open(const Context& context);

    const RunSetup& setup_;
    std::unique_ptr<Trace> trace_; ///< if it was asked for
    std::optional<Phase> startUp_;
    std::optional<OutputPlan> plan_; ///< these two on the first rank
    std::optional<Outputs> outputs_;
    std::shared_ptr<void> memoryClaim_;
    RunDevice device_;
    bool isOpen_ = false;
    std::optional<std::int64_t> dueStep_;
};

} // namespace quadrille
