// Messages from the kernels of one rank to those of others.
#pragma once

#include "comm/communicator.h"
#include "comm/kernels/mail.h"
#include "gpu_utils/kernels/status.h"
#include "gpu_utils/program.h"

namespace quadrille {

class MessagesInFlight;
class Peers;
struct PeerPlace;

/// The next so many elements go to, or come from, one rank, which may be this one.
struct Route {
    int rank = 0;
    size_t count = 0;
};

template <typename T>
std::vector<Route> routesOf(const ByRank<T>& messages)
{
    std::vector<Route> routes;
    for (const auto& [rank, values] : messages)
        routes.push_back({rank, values.size()});
    return routes;
}

/// An exchange that recurs. A kernel writes the messages as kernels/mail.h describes, `start` and `finish`
/// follow, and another kernel reads what has arrived, before the next round's are written.
///
/// To a peer, the first kernel writes directly. To other ranks a GPU's memory goes straight to MPI if
/// `settleDevicePath` found that it may, and otherwise through pinned memory.
///
/// It works on the device's current stream. All ranks make each call together, and in the same order as those
/// of their other exchanges. Unless `exchangesNeedHost`, all but `setRoutes` may be replayed.
class DeviceExchange {
public:
    DeviceExchange(Device& device, Communicator ranks, size_t elementBytes);
    ~DeviceExchange();

    /// Between two ranks, the n-th route sent fills the n-th route received. Among peers it waits for the
    /// device.
    void setRoutes(std::span<const Route> allSends, std::span<const Route> allReceives);

    /// From the next `setRoutes` on, if any peer has raised one of these before `finish`, all have a fault
    /// after it.
    void shareFaults(std::initializer_list<int> faults)
    {
        for (const int fault : faults)
            sharedFaults_ |= 1 << fault;
    }

    // The arguments of kernels, and the elements to launch them on, which are at least those of the routes.
    // If any of these changes, so does the buffer, and graphs are recorded anew.
    [[nodiscard]] const Buffer<Routing>& routing() const { return routing_; }
    [[nodiscard]] void* mail() const { return mail_; }
    [[nodiscard]] int sendRoom() const { return static_cast<int>(sendRoom_); }
    [[nodiscard]] int receiveRoom() const { return static_cast<int>(receiveRoom_); }

    /// Sends what the work given so far has written. Until `finish`, the device may be given other work.
    void start();
    /// Later work on this stream sees the messages. The host waits only for those that go through MPI.
    /// `status` is for `shareFaults`.
    void finish(Buffer<Status>* status = nullptr);
    void run()
    {
        start();
        finish();
    }

    // For buffers that are laid out as the messages are.
    template <typename T>
    void fillFrom(const Buffer<T>& values)
    {
        fill(values.handle());
    }
    template <typename T>
    void emptyInto(Buffer<T>& values)
    {
        empty(values.handle());
    }

private:
    /// Bytes of the outbox or the inbox.
    struct Parcel {
        int rank;
        size_t begin, size;
    };

    [[nodiscard]] std::optional<int> peerOf(int rank) const;
    [[nodiscard]] bool takesMpi(int rank) const { return rank != ranks_.rank() && !peerOf(rank); }
    [[nodiscard]] size_t inboxAt(int turn) const { return peers_ ? turn * inboxBytes_ : 0; }
    [[nodiscard]] size_t outboxAt() const { return inboxAt(1) + inboxBytes_; }

    void makeRoom(std::span<const Route> sends, std::span<const Route> receives);
    /// Also finds the parcels for MPI.
    void findLegs(std::span<const Route> sends, std::span<const Route> receives);
    void post();
    void fill(const void* values);
    void empty(void* values);

    Device& device_;
    Communicator ranks_;
    std::shared_ptr<Peers> peers_; ///< null if this rank has none
    size_t elementBytes_;
    int sharedFaults_ = 0; ///< a bit for each
    Program program_{device_, "comm/kernels/plain_mail.h", {}, {.isLight = true}};

    // The mail is an inbox, which has two halves among peers, and then an outbox for MPI.
    Buffer<Routing> routing_{device_, 1};
    Buffer<std::byte> privateMail_{device_, 0};
    std::shared_ptr<const PeerPlace> sharedMail_;
    void* mail_ = privateMail_.handle();
    size_t sendRoom_ = 0, receiveRoom_ = 0, inboxBytes_ = 0, outboxBytes_ = 0;

    // For MPI, which is never replayed.
    std::vector<Leg> legs_;
    size_t receivedBytes_ = 0;
    std::vector<Parcel> sent_, received_;
    int turn_ = 0;
    bool isStaged_;
    std::shared_ptr<std::byte> pinned_; ///< the outbox, and then the inbox
    std::unique_ptr<MessagesInFlight> inFlight_;
};

/// False if the ranks are all peers on this device, or there is only one.
bool exchangesNeedHost(const Device& device, const Communicator& ranks);

/// The bytes that this rank's exchanges in the group have sent and received.
struct ExchangedBytes {
    std::int64_t direct = 0; ///< between the device's own memory and MPI
    std::int64_t staged = 0; ///< copied between a GPU and the host
    std::int64_t peer = 0;   ///< at most: a kernel may leave out parts of a message that nobody reads
};

/// Among peers it waits for the device.
ExchangedBytes exchangedBytes(const Communicator& ranks);

} // namespace quadrille
