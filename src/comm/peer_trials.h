// Whether the ranks of each node can be Peers. Internal to comm.
#pragma once

#include "comm/device_path.h"

namespace quadrille {

/// Gives the path its peers, if every node's ranks can be such and some node has several, and says so or why
/// not. The ranks call it together, and all get the same answer.
void findPeers(Device& device, const Communicator& ranks, const PathFacts& facts, DevicePath& path);

} // namespace quadrille
