// Whether the ranks of each node can be Peers. Internal to comm.
#pragma once

#include "comm/device_path.h"

namespace quadrille {

struct FoundPeers {
    std::shared_ptr<Peers> peers; ///< null unless every node's ranks can be such, and some node has several
    std::string obstacle;         ///< see DevicePath::whyNoPeers
};

/// The ranks call it together, and all get the same answer. The group's later exchanges use the peers.
FoundPeers findPeers(Device& device, const Communicator& ranks, const PathFacts& facts);

} // namespace quadrille
