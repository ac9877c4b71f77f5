#include "comm/communicator.h"

#include "comm/borrowed.h"
#include "comm/transport.h"

#include <algorithm>

namespace quadrille {

Communicator::Communicator() = default;

Communicator::Communicator(std::shared_ptr<Transport> transport)
    : transport_(std::move(transport)), rank_(transport_->rank()), rankInJob_(rank_),
      size_(transport_->size())
{
}

int Communicator::ranksOnCard() const
{
    return isAlone() ? 1 : transport_->ranksOnCard;
}

double Communicator::waitedSeconds() const
{
    return isAlone() ? 0 : transport_->waitedSeconds;
}

void Communicator::sum(std::span<std::int64_t> values) const
{
    if (!isAlone()) transport_->sum(values);
}

void Communicator::maximise(std::span<double> values) const
{
    if (!isAlone()) transport_->maximise(values);
}

std::int64_t Communicator::sumOf(std::int64_t value) const
{
    sum({&value, 1});
    return value;
}

double Communicator::maximumOf(double value) const
{
    maximise({&value, 1});
    return value;
}

std::string Communicator::broadcast(std::string text, int from) const
{
    if (isAlone()) return text;
    text.resize(sumOf(rank_ == from ? std::ssize(text) : 0));
    transport_->broadcast(std::as_writable_bytes(std::span(text)), from);
    return text;
}

std::optional<int> Communicator::lowestWhere(bool holds) const
{
    const int lowest = size_ - static_cast<int>(maximumOf(holds ? size_ - rank_ : 0));
    return lowest < size_ ? std::optional(lowest) : std::nullopt;
}

std::string Communicator::firstText(std::string own) const
{
    const std::optional<int> lowest = lowestWhere(!own.empty());
    return lowest ? broadcast(std::move(own), *lowest) : "";
}

void Communicator::allGatherBytes(std::span<const std::byte> own, std::span<std::byte> all) const
{
    if (isAlone())
        std::ranges::copy(own, all.begin());
    else
        transport_->allGather(own, all);
}

ByRank<std::byte> Communicator::exchangeBytes(std::map<int, std::span<const std::byte>> outgoing) const
{
    const auto own = outgoing.extract(rank_);
    ByRank<std::byte> incoming = isAlone() ? ByRank<std::byte>() : transport_->exchange(outgoing);
    if (own) incoming[rank_].assign(own.mapped().begin(), own.mapped().end());
    return incoming;
}

Communicator Communicator::part(std::shared_ptr<Transport> transport) const
{
    Communicator part(std::move(transport));
    part.rankInJob_ = rankInJob_;
    return part;
}

Communicator Communicator::split(int group) const
{
    return isAlone() ? *this : part(transport_->split(group));
}

Communicator Communicator::onThisNode() const
{
    return isAlone() ? *this : part(transport_->onThisNode());
}

int lendRanks(const Communicator& ranks)
{
    return ranks.transport().fortranHandle();
}

} // namespace quadrille
