#pragma once

#include "comm/switchboard.h"
#include "core/errors.h"
#include "domdec/first_rank.h"
#include "run/run.h"

#include <numeric>

namespace quadrille {

/// Another replica or walker has failed, and this one can't go on without it.
struct ReplicaLost : Error {
    using Error::Error;
};

/// One replica's or walker's messages to and from the others. All its ranks make each call together, and the
/// first speaks for them. Whatever waits may throw ReplicaLost.
class ReplicaLink {
public:
    explicit ReplicaLink(const RunOptions& options)
        : member_(options.membership), ranks_(options.decomposition.ranks)
    {
    }

    /// This replica's number, and how many there are.
    [[nodiscard]] int own() const { return member_.number; }
    [[nodiscard]] int count() const { return static_cast<int>(member_.folders.size()); }

    /// It does not wait.
    template <typename T>
    void send(int to, T& value) const
    {
        if (ranks_.isFirst()) member_.switchboard->send(own(), to, packed(value));
    }

    /// The other ranks get an outline.
    template <typename T>
    [[nodiscard]] T receive(int from) const
    {
        T value = onFirstOrLost([&] { return take<T>(from); });
        if (ranks_.isAlone()) return value;
        T outline = fromFirst(ranks_, [&] { return outlineOf(value); });
        return ranks_.isFirst() ? std::move(value) : std::move(outline);
    }

    /// What the first rank of each replica gives, on all the ranks.
    template <typename T>
    [[nodiscard]] std::vector<T> allGather(T value) const
    {
        std::vector<int> everyone(count());
        std::iota(everyone.begin(), everyone.end(), 0);
        return gatherAmong(everyone, std::move(value));
    }

    /// The same for some of them, of which this is one.
    template <typename T>
    [[nodiscard]] std::vector<T> gatherAmong(std::span<const int> members, T value) const
    {
        std::vector<T> all = onFirstOrLost([&] {
            const std::string bytes = packed(value);
            for (const int to : members)
                member_.switchboard->send(own(), to, bytes);
            std::vector<T> values;
            values.reserve(members.size());
            for (const int from : members)
                values.push_back(take<T>(from));
            return values;
        });
        return fromFirst(ranks_, [&] { return std::move(all); });
    }

    /// Returns once all replicas have called it.
    void barrier() const { std::ignore = allGather(0); }

private:
    template <typename T>
    static std::string packed(T& value)
    {
        Parcel parcel;
        parcel(value);
        return parcel.take();
    }

    /// Inlined, it has g++ 12 warn that a large value would not fit a short string.
    template <typename T>
    [[gnu::noinline]] static T unpacked(Parcel&& parcel)
    {
        T value{};
        parcel(value);
        return value;
    }

    [[nodiscard]] ReplicaLost lost() const
    {
        return ReplicaLost("Stopped, because another {} has failed.", member_.title());
    }

    template <typename T>
    [[nodiscard]] T take(int from) const
    {
        std::optional<std::string> bytes = member_.switchboard->receive(from, own());
        if (!bytes) throw lost();
        return unpacked<T>(Parcel(std::move(*bytes)));
    }

    /// The result stays on the first rank, but all of them throw.
    template <typename Work>
    [[nodiscard]] auto onFirstOrLost(const Work& work) const -> decltype(work())
    {
        decltype(work()) result{};
        bool isLost = false;
        try {
            if (ranks_.isFirst()) result = work();
        } catch (const ReplicaLost&) {
            isLost = true;
        }
        if (ranks_.lowestWhere(isLost)) throw lost();
        return result;
    }

    Membership member_;
    Communicator ranks_;
};

} // namespace quadrille
