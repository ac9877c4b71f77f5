#pragma once

#include "cli/timing.h"

namespace quadrille::cli {

bool standardErrorIsTerminal();

/// A line on standard error that follows a run. A terminal has it rewritten in place; a file gets a new one
/// every ten seconds.
class Progress {
public:
    /// Prints unasked only if `shown`. All ranks stop at the same steps, and the first prints.
    Progress(const RunSettings& settings, bool shown) : settings_(settings), shown_(shown) {}
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    /// `simulation.advance(untilStep)`, but it may stop sooner to bring the line up to date.
    Report advance(Simulation& simulation, std::int64_t untilStep);

    /// Prints the line now, even if it is not otherwise shown. `step` is the last that `advance` has run.
    void show(std::int64_t step);

private:
    const RunSettings& settings_;
    bool shown_, lineIsOpen_ = false;
    std::optional<std::int64_t> firstStep_; ///< of this process, which may have continued a run
    bool onTerminal_ = standardErrorIsTerminal();
    Stopwatch sinceStart_, sinceShown_;
};

} // namespace quadrille::cli
