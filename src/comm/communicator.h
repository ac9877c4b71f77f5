// A group of ranks, and what they do together on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace quadrille {

class Transport;

/// Values for, or from, each of some ranks.
template <typename T>
using ByRank = std::map<int, std::vector<T>>;

/// The values of one rank after those of another.
template <typename T>
std::vector<T> joined(const ByRank<T>& messages)
{
    std::vector<T> all;
    for (const auto& [rank, values] : messages)
        all.insert(all.end(), values.begin(), values.end());
    return all;
}

/// Copies name the same group. All its ranks must make the calls from `sum` on together, and in the same
/// order.
class Communicator {
public:
    /// One rank alone, which needs no MPI.
    Communicator();
    explicit Communicator(std::shared_ptr<Transport> transport);

    [[nodiscard]] int rank() const { return rank_; }
    /// The number by which the launcher knows this rank, whatever part of the job this group is.
    [[nodiscard]] int rankInJob() const { return rankInJob_; }
    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] bool isAlone() const { return size_ == 1; }
    /// The rank that writes the outputs.
    [[nodiscard]] bool isFirst() const { return rank_ == 0; }

    /// The most ranks that share one GPU, once `settleDevicePath` has found out.
    [[nodiscard]] int ranksOnCard() const;
    /// The devices that work at once.
    [[nodiscard]] int deviceCount() const { return size_ / ranksOnCard(); }

    /// The time that this rank has spent in the group's calls, which is mostly waiting for others.
    [[nodiscard]] double waitedSeconds() const;
    [[nodiscard]] Transport& transport() const { return *transport_; }

    /// Each value becomes its sum, or its maximum, over the ranks.
    void sum(std::span<std::int64_t> values) const;
    void maximise(std::span<double> values) const;
    [[nodiscard]] std::int64_t sumOf(std::int64_t value) const;
    [[nodiscard]] double maximumOf(double value) const;
    /// Returns once all ranks have called it.
    void barrier() const { std::ignore = sumOf(0); }

    /// `sum`, as Totals::read takes it.
    [[nodiscard]] auto pooling() const
    {
        return [*this](std::span<std::int64_t> values) { sum(values); };
    }

    /// The text of rank `from`.
    [[nodiscard]] std::string broadcast(std::string text, int from = 0) const;
    /// The lowest rank that gives true, if any does.
    [[nodiscard]] std::optional<int> lowestWhere(bool holds) const;
    /// The text of the lowest rank whose text is not empty.
    [[nodiscard]] std::string firstText(std::string own) const;

    /// Every rank's values, in the order of the ranks. Each must give as many.
    template <typename T>
    [[nodiscard]] std::vector<T> allGather(std::span<const T> own) const
    {
        std::vector<T> all(own.size() * size_);
        allGatherBytes(std::as_bytes(own), std::as_writable_bytes(std::span(all)));
        return all;
    }

    /// Delivers each vector to its rank, which need not expect it, and may be this one. The cost follows the
    /// number of messages, not that of the ranks.
    template <typename T>
    [[nodiscard]] ByRank<T> exchange(const ByRank<T>& outgoing) const
    {
        static_assert(std::is_trivially_copyable_v<T>);
        std::map<int, std::span<const std::byte>> bytes;
        for (const auto& [rank, values] : outgoing)
            if (!values.empty()) bytes[rank] = std::as_bytes(std::span(values));
        ByRank<T> incoming;
        for (const auto& [rank, message] : exchangeBytes(bytes)) {
            incoming[rank].resize(message.size() / sizeof(T));
            std::memcpy(static_cast<void*>(incoming[rank].data()), message.data(), message.size());
        }
        return incoming;
    }

    /// On the first rank, the values of each rank that has any. Elsewhere nothing.
    template <typename T>
    [[nodiscard]] ByRank<T> gather(std::vector<T> own) const
    {
        ByRank<T> outgoing;
        outgoing[0] = std::move(own);
        return exchange(outgoing);
    }

    /// The ranks that give the same `group`, in their present order.
    [[nodiscard]] Communicator split(int group) const;
    /// The ranks that share this one's memory.
    [[nodiscard]] Communicator onThisNode() const;

private:
    [[nodiscard]] Communicator part(std::shared_ptr<Transport> transport) const;
    void allGatherBytes(std::span<const std::byte> own, std::span<std::byte> all) const;
    [[nodiscard]] ByRank<std::byte> exchangeBytes(std::map<int, std::span<const std::byte>> outgoing) const;

    std::shared_ptr<Transport> transport_; ///< null for a rank that is alone without MPI
    int rank_ = 0, rankInJob_ = 0, size_ = 1;
};

} // namespace quadrille
