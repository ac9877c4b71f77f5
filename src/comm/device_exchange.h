// Moves parts of Buffers between ranks.
#pragma once

#include "comm/communicator.h"
#include "gpu_utils/buffer.h"

namespace quadrille {

class MessagesInFlight;

/// A range of a buffer's elements that goes to, or comes from, one rank, which may be this one.
struct Route {
    int rank = 0;
    size_t begin = 0, count = 0;
};

/// The routes of messages that lie one after another from element `begin` on.
template <typename T>
std::vector<Route> routesOf(const ByRank<T>& messages, size_t elementsPerValue = 1, size_t begin = 0)
{
    std::vector<Route> routes;
    for (const auto& [rank, values] : messages) {
        routes.push_back({rank, begin, values.size() * elementsPerValue});
        begin += routes.back().count;
    }
    return routes;
}

/// An exchange that recurs. A GPU's memory goes straight to MPI if `settleDevicePath` found that it may, and
/// otherwise through pinned memory. Between two ranks, the n-th range sent fills the n-th range received.
///
/// It works on the device's current stream. Ranks must start and finish their exchanges in the same order.
/// With no other rank among its routes it only copies, and may be replayed.
class DeviceExchange {
public:
    DeviceExchange(Device& device, Communicator ranks);
    ~DeviceExchange();
    DeviceExchange(DeviceExchange&& other) noexcept;

    void setRoutes(std::vector<Route> sends, std::vector<Route> receives);

    /// Sends what the work given so far leaves in `from`. Until `finish`, the device may be given other work,
    /// which must not change the ranges sent, nor touch those received.
    template <typename T>
    void start(const Buffer<T>& from, Buffer<T>& to)
    {
        startBytes(const_cast<T*>(from.handle()), to.handle(), sizeof(T));
    }

    /// Waits for the messages, but not for the work given since `start`. Later work sees them.
    void finish();

    template <typename T>
    void run(const Buffer<T>& from, Buffer<T>& to)
    {
        start(from, to);
        finish();
    }

private:
    void startBytes(void* from, void* to, size_t elementBytes);
    void post();

    Device& device_;
    Communicator ranks_;
    std::vector<Route> sends_, receives_;       ///< of other ranks
    std::vector<Route> ownSends_, ownReceives_; ///< of this one
    std::shared_ptr<std::byte> pinned_;         ///< what is sent, and then what is received
    size_t pinnedBytes_ = 0;

    // Of the exchange under way.
    void *from_ = nullptr, *to_ = nullptr;
    size_t elementBytes_ = 0;
    bool isStaged_ = false;
    std::unique_ptr<MessagesInFlight> inFlight_;
};

/// The bytes that this rank's exchanges in the group have sent and received.
struct ExchangedBytes {
    std::int64_t direct = 0; ///< between the device's own memory and MPI
    std::int64_t staged = 0; ///< copied between a GPU and the host
};

ExchangedBytes exchangedBytes(const Communicator& ranks);

} // namespace quadrille
