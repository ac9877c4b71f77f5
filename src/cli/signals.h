#pragma once

#include "run/signals.h"

#include <functional>

namespace quadrille::cli {

/// Keeps SIGUSR1 from ending the process, and saves it for a poll. Call it before any thread starts.
void holdProgressSignal();

/// From now on, the first two of SIGTERM and SIGINT only ask the process to stop, and a third ends it. A pipe
/// whose reader has gone makes a write fail, like a full disk. Returns the function that polls.
std::function<Signals()> catchSignals();

} // namespace quadrille::cli
