// Whether a GPU's messages go straight into another's memory, straight to MPI, or through the host.
#pragma once

#include "comm/communicator.h"
#include "gpu_utils/gpus.h"
#include "gpu_utils/memory_sharing.h"

#include <optional>

namespace quadrille {

class Peers;

/// What this rank is told, before it tries anything.
struct PathFacts {
    std::optional<bool> libraryIsCudaAware; ///< nothing if it can't say
    bool forced = false;                    ///< GMX_FORCE_GPU_AWARE_MPI
    bool disabled = false;                  ///< GMX_DISABLE_DIRECT_GPU_COMM
    int ranksPerNode = 0;                   ///< QUADRILLE_RANKS_PER_NODE; 0 for the real nodes

    std::optional<int> cardSharer; ///< see `findCardSharer`; it may belong to another simulation
    int atomCount = 0;             ///< of the whole system

    /// Null if the back end has no peer memory.
    std::unique_ptr<MemorySharing> (*makeSharing)(Device&) = nullptr;
    const GpuDescription* gpu = nullptr; ///< of a device that has
    double patience = 15;                ///< s, of a kernel that waits for a peer
};

/// It must outlive the exchanges that take it, and the device must outlive it.
struct DevicePath {
    bool isDirect = false;        ///< for MPI
    std::string description;      ///< the path and its reason, to follow "Halos travel"
    std::shared_ptr<Peers> peers; ///< null if no rank has any
    std::string whyNoPeers;       ///< to follow "because", if some ranks would otherwise have them
    int coreCount = 0;            ///< of its GPU, if this rank keeps to some as it shares the card
};

/// Another rank of the node that uses this rank's GPU, by its number in the job. The node's ranks call it
/// together, and those without a GPU give null.
std::optional<int> findCardSharer(const Communicator& node, const GpuDescription* gpu);

/// What the facts alone would allow of MPI.
DevicePath chooseDevicePath(Backend backend, const PathFacts& facts);

/// Sets the path of the group's later exchanges, which are otherwise staged. A faster one is taken only if
/// the facts of every rank allow it and it passes its trials. The ranks call this together, on devices of one
/// back end, and all get the same answer.
DevicePath settleDevicePath(Device& device, const Communicator& ranks, const PathFacts& facts);

/// The usual costs of an exchange on a path, by which work is shared out. They are estimates, and are never
/// timed. In us.
struct PathCosts {
    double perExchange, perMessage, perByte;
    int ranksOnCard; ///< at most
};

PathCosts costsOfPath(Backend backend, const Communicator& ranks);

} // namespace quadrille
