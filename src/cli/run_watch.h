// The clocks and signals that interrupt a run. They choose when it pauses, and never what it computes.
#pragma once

#include "cli/checkpoint_flags.h"
#include "cli/timing.h"

namespace quadrille::cli {

struct Interruption {
    std::string stopCause; ///< empty if the run is to go on
    bool bySignal = false;
    bool checkpointIsDue = false;
    bool halfTheTimeIsUp = false;
    bool progressIsDue = false; ///< on the first rank, if any has had SIGUSR1
};

/// Keeps SIGUSR1 from ending the process, and saves it for a RunWatch. Call it before any thread starts.
void holdProgressSignal();

/// From its making on, the first two of SIGTERM and SIGINT only ask the process to stop. A third ends it.
/// A pipe whose reader has gone makes a write fail, like a full disk.
class RunWatch {
public:
    explicit RunWatch(const CheckpointFlags& flags);

    /// What any of the ranks has seen. They call it together.
    Interruption consult(const Communicator& ranks);

private:
    const CheckpointFlags& flags_;
    Stopwatch sinceStart_, sinceCheckpoint_;
};

} // namespace quadrille::cli
