// Only the first rank need have the arrays of the whole system. So it alone works on them, and tells the
// others what came of it.
#pragma once

#include "comm/communicator.h"
#include "core/parcel.h"

#include <functional>

namespace quadrille {

/// The first rank does the work, and every rank gets the bytes that it returns. If it throws one of the
/// errors of core/errors.h, they all do. All ranks call it together.
std::string bytesFromFirst(const Communicator& ranks, const std::function<std::string()>& work);

/// The same for work without a result.
template <typename Work>
void onFirst(const Communicator& ranks, const Work& work)
{
    bytesFromFirst(ranks, [&] {
        work();
        return std::string();
    });
}

/// The same for any result that a Parcel carries.
template <typename Work>
auto fromFirst(const Communicator& ranks, const Work& work)
{
    if (ranks.isAlone()) return work();
    decltype(work()) result{};
    Parcel received(bytesFromFirst(ranks, [&] {
        result = work();
        Parcel parcel;
        parcel(result);
        return parcel.take();
    }));
    if (!ranks.isFirst()) received(result);
    return result;
}

/// Here the first rank keeps the result, and the others get what `abridge` makes of it.
template <typename Work, typename Abridge>
auto fromFirst(const Communicator& ranks, const Work& work, const Abridge& abridge)
{
    if (ranks.isAlone()) return work();
    decltype(work()) whole{};
    decltype(work()) abridged = fromFirst(ranks, [&] { return abridge(whole = work()); });
    return ranks.isFirst() ? std::move(whole) : std::move(abridged);
}

} // namespace quadrille
