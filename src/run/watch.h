#pragma once

#include "core/stopwatch.h"
#include "run/run.h"

#include <csignal>

namespace quadrille {

/// The clocks and signals that interrupt a run. They choose when it pauses, and never what it computes.
class RunWatch {
public:
    explicit RunWatch(const RunOptions& options) : options_(options) {}

    /// What any of the ranks has seen. They call it together.
    Interruption consult()
    {
        const Communicator& ranks = options_.decomposition.ranks;
        const Signals signals = options_.pollSignals();
        std::array seen{static_cast<double>(signals.stop), sinceStart_.seconds(), sinceCheckpoint_.seconds(),
                        signals.progress ? 1.0 : 0.0};
        ranks.maximise(seen);
        const auto [signal, seconds, unsavedSeconds, progressAsked] = seen;
        const double shareOfTime = options_.mostHours > 0 ? seconds / (3600 * options_.mostHours) : 0;

        Interruption found{.bySignal = signal != 0,
                           .halfTheTimeIsUp = shareOfTime >= 0.495,
                           .progressIsDue = progressAsked != 0 && ranks.isFirst()};
        if (shareOfTime >= 0.99) found.stopCause = "-maxh";
        if (found.bySignal) found.stopCause = signal == SIGINT ? "SIGINT" : "SIGTERM";
        found.checkpointIsDue =
            options_.checkpointMinutes >= 0 &&
            (!found.stopCause.empty() || unsavedSeconds >= 60 * options_.checkpointMinutes);
        if (found.checkpointIsDue) sinceCheckpoint_ = {};
        return found;
    }

private:
    const RunOptions& options_;
    Stopwatch sinceStart_, sinceCheckpoint_;
};

} // namespace quadrille
