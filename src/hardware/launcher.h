// What a launcher's variables say of this process, before MPI has started. docs/environment.md lists them.
#pragma once

#include "comm/job.h"

namespace quadrille {

/// A process's place among those on its node.
struct NodePlace {
    int rank = 0, count = 1;
};

/// The defaults are those of a process that was started by hand.
struct Launch {
    LaunchedCount count;
    NodePlace place;
};

/// Variables that a shell in a Slurm allocation only passes on are no launch. Throws InputError for a count
/// that makes no sense.
Launch readLaunch();

} // namespace quadrille
