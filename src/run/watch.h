#pragma once

#include "run/run.h"

#include <csignal>

namespace quadrille {

inline constexpr const char* stopByPlumed = "PLUMED";

/// The clocks and signals that interrupt a run. They choose when it pauses, and never what it computes.
class RunWatch {
public:
    /// What has been seen of them. Of two such sightings, the maximum of each number counts.
    using Sighting = std::array<double, 5>;

    explicit RunWatch(const RunOptions& options) : options_(options) {}

    /// From now on it also asks this whether PLUMED wants the run to stop.
    void heedPlumed(std::function<bool()> asksToStop) { plumedAsksToStop_ = std::move(asksToStop); }

    /// One will be due when it is next consulted.
    void askForCheckpoint() { wantsCheckpoint_ = true; }

    /// What any of the ranks has seen. They call it together.
    Interruption consult() { return judge(look()); }

    /// The two halves of that, between which replicas and walkers pool their sightings.
    [[nodiscard]] Sighting look() const
    {
        const Signals signals = options_.pollSignals();
        Sighting seen{static_cast<double>(signals.stop), options_.sinceStart.seconds(),
                      wantsCheckpoint_ ? std::numeric_limits<double>::infinity() : sinceCheckpoint_.seconds(),
                      signals.progress ? 1.0 : 0.0, plumedAsksToStop_() ? 1.0 : 0.0};
        options_.decomposition.ranks.maximise(seen);
        return seen;
    }

    static Sighting pool(Sighting one, const Sighting& other)
    {
        for (size_t n = 0; n < one.size(); ++n)
            one[n] = std::max(one[n], other[n]);
        return one;
    }

    Interruption judge(const Sighting& seen)
    {
        const auto [signal, seconds, unsavedSeconds, progressAsked, plumedAsked] = seen;
        const double shareOfTime = options_.mostHours > 0 ? seconds / (3600 * options_.mostHours) : 0;

        Interruption found{.bySignal = signal != 0,
                           .halfTheTimeIsUp = shareOfTime >= 0.495,
                           .progressIsDue = progressAsked != 0 && options_.decomposition.ranks.isFirst()};
        if (plumedAsked != 0) found.stopCause = stopByPlumed;
        if (shareOfTime >= 0.99) found.stopCause = "-maxh";
        if (found.bySignal)
            found.stopCause = signal == Signals::byCaller ? "the caller"
                              : signal == SIGINT          ? "SIGINT"
                                                          : "SIGTERM";
        found.checkpointIsDue =
            options_.checkpointMinutes >= 0 &&
            (!found.stopCause.empty() || unsavedSeconds >= 60 * options_.checkpointMinutes);
        if (found.checkpointIsDue) sinceCheckpoint_ = {};
        wantsCheckpoint_ = false;
        return found;
    }

    /// For a run that has waited its turn: if it is too late to begin, this has the cause, and says so.
    Interruption consultAfterWait()
    {
        Interruption found = consult();
        if (!found.stopCause.empty())
            options_.console.tell("Not started, because of " + found.stopCause + ".");
        return found;
    }

private:
    const RunOptions& options_;
    Stopwatch sinceCheckpoint_;
    bool wantsCheckpoint_ = false;
    std::function<bool()> plumedAsksToStop_ = [] { return false; };
};

} // namespace quadrille
