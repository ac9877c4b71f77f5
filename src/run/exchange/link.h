#pragma once

#include "comm/switchboard.h"
#include "core/errors.h"
#include "domdec/first_rank.h"
#include "run/run.h"

namespace quadrille {

/// Another replica has failed, and this one can't go on without it.
struct ReplicaLost : Error {
    using Error::Error;
};

/// One replica's messages to and from the others. All its ranks make each call together, and the first speaks
/// for them. Whatever waits may throw ReplicaLost.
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
        std::vector<T> all = onFirstOrLost([&] {
            const std::string bytes = packed(value);
            for (int to = 0; to < count(); ++to)
                member_.switchboard->send(own(), to, bytes);
            std::vector<T> values(count());
            for (int from = 0; from < count(); ++from)
                values[from] = take<T>(from);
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

    static ReplicaLost lost() { return ReplicaLost("Stopped, because another replica has failed."); }

    template <typename T>
    [[nodiscard]] T take(int from) const
    {
        std::optional<std::string> bytes = member_.switchboard->receive(from, own());
        if (!bytes) throw lost();
        T value{};
        Parcel(std::move(*bytes))(value);
        return value;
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
