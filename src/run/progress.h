#pragma once

#include "core/stopwatch.h"
#include "run/run.h"
#include "simulation/simulation.h"

namespace quadrille {

/// Advances a simulation, and tells the console how far it has come. All ranks stop at the same steps.
class Progress {
public:
    Progress(Simulation& simulation, const Console& console) : simulation_(simulation), console_(console) {}

    /// `simulation.advance(untilStep)`, but it may stop sooner to bring a verbose console up to date.
    Report advance(std::int64_t untilStep, const std::function<void()>& meanwhile = {});
    /// Runs all the steps before `untilStep`, and drops every report but the last.
    Report runUntil(std::int64_t untilStep);
    /// Gives the console a line now, even if it is not verbose.
    void show();

private:
    Simulation& simulation_;
    const RunSettings& settings_ = simulation_.context().input.settings;
    const Console& console_;
    std::int64_t firstStep_ = simulation_.nextStep(); ///< of this part of the run
    Stopwatch sinceStart_, sinceShown_;
};

} // namespace quadrille
