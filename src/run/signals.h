// Signals belong to the whole process, so a run sees them only if its caller hands them on.
#pragma once

#include <functional>

namespace quadrille {

struct Signals {
    int stop = 0;          ///< SIGTERM or SIGINT, once either has come
    bool progress = false; ///< whether SIGUSR1 has come since the last poll
};

/// Keeps SIGUSR1 from ending the process, and saves it for a poll. Call it before any thread starts.
void holdProgressSignal();

/// From now on, the first two of SIGTERM and SIGINT only ask the process to stop, and a third ends it. A pipe
/// whose reader has gone makes a write fail, like a full disk. Returns the function that polls.
std::function<Signals()> catchSignals();

} // namespace quadrille
