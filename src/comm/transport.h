// What a group of several ranks needs from the message-passing library. Internal to comm.
#pragma once

#include "comm/communicator.h"

namespace quadrille {

class Peers;

/// Bytes for, or from, another rank. They may be in a GPU's memory if the library can reach it.
struct Message {
    int rank = 0;
    std::byte* bytes = nullptr;
    size_t size = 0;
};

/// Messages that have been posted.
class MessagesInFlight {
public:
    virtual ~MessagesInFlight() = default;
    virtual void wait() = 0;
};

/// See Communicator for most of these.
class Transport {
public:
    virtual ~Transport() = default;

    [[nodiscard]] virtual int rank() const = 0;
    [[nodiscard]] virtual int size() const = 0;

    virtual void sum(std::span<std::int64_t> values) = 0;
    virtual void maximise(std::span<double> values) = 0;
    virtual void broadcast(std::span<std::byte> bytes, int from) = 0;
    virtual void allGather(std::span<const std::byte> own, std::span<std::byte> all) = 0;
    virtual ByRank<std::byte> exchange(const std::map<int, std::span<const std::byte>>& outgoing) = 0;
    virtual std::shared_ptr<Transport> split(int group) = 0;
    virtual std::shared_ptr<Transport> onThisNode() = 0;
    [[nodiscard]] virtual int fortranHandle() const = 0;

    /// Between two ranks, messages meet their receives in the order in which both were posted.
    virtual std::unique_ptr<MessagesInFlight> post(std::span<const Message> sends,
                                                   std::span<const Message> receives) = 0;

    /// Like `post` and a wait, but all ranks call it together, and an error or a hang does not end the job.
    /// Returns what went wrong, if anything did, in which case the library may still touch the bytes later.
    virtual std::string attempt(std::span<const Message> sends, std::span<const Message> receives,
                                double seconds) = 0;

    /// A letter is sent without a wait, and the other rank need not expect it. Those to one rank keep their
    /// order. They move only while both ranks are in some call of the library.
    virtual void sendLetter(int rank, std::string letter) = 0;
    /// Those that have come.
    virtual std::vector<std::string> takeLetters() = 0;
    [[nodiscard]] virtual bool hasUnsentLetters() = 0;
    /// Whether any thread may call the library, one at a time.
    [[nodiscard]] virtual bool servesThreads() const = 0;

    double waitedSeconds = 0;

    /// Whether the library may be given addresses in a CUDA device's memory.
    bool takesCudaMemory = false;
    /// The DevicePath owns them.
    std::weak_ptr<Peers> peers;
    /// The most that share one GPU.
    int ranksOnCard = 1;
    /// Between a GPU and other ranks, either way.
    std::int64_t directBytes = 0, stagedBytes = 0;
};

} // namespace quadrille
