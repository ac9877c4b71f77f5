// The ranks of a node whose kernels write to each other's memory, and wait for each other, without the host.
#pragma once

#include "comm/communicator.h"
#include "gpu_utils/memory_sharing.h"
#include "gpu_utils/program.h"

#include <optional>

namespace quadrille {

struct PeerLink;
struct Routing;
struct Status;

/// A part of one peer's memory, as any of them can find it.
struct PeerPlace {
    MemoryHandle allocation;
    size_t offset = 0, bytes = 0;
};

/// This rank's side of them. A DeviceExchange uses it for the routes that lead to a peer.
class Peers {
public:
    /// Each has a bit in Routing::partners.
    static constexpr int mostPeers = 64;

    /// `node` are some of `ranks`. A kernel waits for a peer for `patience` seconds. Nothing works until
    /// `connect` has succeeded.
    Peers(Device& device, const Communicator& ranks, Communicator node,
          std::unique_ptr<MemorySharing> sharing, double patience);
    ~Peers();

    /// The node's ranks call it together. Returns what has stopped them, worded to follow "because", or else
    /// nothing.
    [[nodiscard]] std::string connect();

    [[nodiscard]] const Device& device() const { return device_; }
    [[nodiscard]] const Communicator& node() const { return node_; }
    /// Of a rank among the peers, unless it is none of them.
    [[nodiscard]] std::optional<int> numberOf(int rank) const;

    /// Uninitialised memory of this rank's. It goes back to a pool with the last copy of the pointer.
    [[nodiscard]] std::shared_ptr<const PeerPlace> claim(size_t bytes);
    /// For this rank's kernels. The place may be any peer's.
    [[nodiscard]] std::byte* addressOf(int peer, const PeerPlace& place);

    /// Holds up the current stream until the routing's partners have all come to the same meeting. If any has
    /// raised one of `sharedFaults` by then, all do; `status` may be null without any. It may be replayed.
    void meet(Buffer<Routing>& routing, Buffer<Status>* status, int sharedFaults);

    /// Sent to peers and received from them so far. Waits for the device.
    [[nodiscard]] std::int64_t exchangedBytes() const;

private:
    struct Member {
        int rank, rankInJob;
    };

    /// Throws DeviceError if a kernel has given up a peer. What was computed since is void.
    void checkPresence() const;

    Device& device_;
    Communicator node_;
    std::vector<Member> members_;
    std::unique_ptr<MemorySharing> sharing_; ///< it outlasts the buffers, whose release waits for the kernels
    double patience_;
    std::optional<Program> program_;
    Buffer<PeerLink> links_;
    Buffer<Status> noStatus_;
    std::shared_ptr<std::byte> absentee_; ///< an int in pinned memory: that peer's number, or -1

    std::map<std::pair<int, MemoryHandle>, std::byte*> addresses_; ///< by peer and allocation
    PeerPlace unused_;                                             ///< the rest of the newest allocation
    std::multimap<size_t, PeerPlace> pool_;                        ///< by size
    std::shared_ptr<const PeerPlace> flags_;
};

} // namespace quadrille
