#include "comm/cards.h"

#include "comm/transport.h"

#include <algorithm>

namespace quadrille {

std::vector<Card> cardsOf(const Communicator& ranks, const GpuDescription& gpu)
{
    Card own{.rankInJob = ranks.rankInJob()};
    gpu.uuid.copy(own.uuid.data(), own.uuid.size());
    return ranks.allGather(std::span<const Card>(&own, 1));
}

int shareCards(Device& device, const Communicator& ranks, const GpuDescription* gpu)
{
    if (gpu == nullptr) return 0;
    const Communicator node = ranks.onThisNode();
    const std::vector<Card> cards = cardsOf(node, *gpu);
    const auto sharersBelow = [&](int rank) {
        return static_cast<double>(
            std::ranges::count(std::span(cards).first(rank), cards[node.rank()].name(), &Card::name));
    };
    const double count = sharersBelow(node.size());
    ranks.transport().ranksOnCard = static_cast<int>(ranks.maximumOf(count));

    // A core that runs the kernels of many processes at once is about half as fast. One that had a single
    // process would idle whenever that waits.
    constexpr double ranksOnCore = 2;
    if (gpu->isUnderMps != true || count <= ranksOnCore) return 0;
    return device.keepToCores(sharersBelow(node.rank()) / count, ranksOnCore / count);
}

} // namespace quadrille
