// Trials of what MPI needs to take a CUDA device's memory, whose failure the job survives. The ranks make
// each together, and all get the same answer. An obstacle is worded to follow "because". Internal to comm.
#pragma once

#include "comm/communicator.h"
#include "gpu_utils/device.h"

namespace quadrille {

/// Within a node, MPI copies through CUDA's IPC, and aborts if that fails. So the ranks try it through the
/// driver first. Returns the obstacle, which is empty if there is none.
std::string tryOpeningCards(Device& device, const Communicator& ranks);

struct MessageTrial {
    bool wasMade = true;  ///< false if it would not have been safe
    std::string obstacle; ///< empty if every message came whole
};

/// Passes messages from GPU to GPU round a ring of the ranks.
MessageTrial tryDirectMessages(Device& device, const Communicator& ranks);

} // namespace quadrille
