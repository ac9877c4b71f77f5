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

int shareCards(Device& device, const Communicator& ranks, const GpuDescription* gpu, int atomCount)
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

    // Kernels that don't fill their cores get mixed with those of other processes, and then run at about half
    // speed. But a core that had a single process would idle whenever that waits.
    constexpr double atomsOnCore = 1100, leastRanksOnCore = 2;
    const double share = std::max(atomCount / atomsOnCore / ranks.size() / std::max(gpu->computeUnits, 1),
                                  leastRanksOnCore / count);
    if (gpu->isUnderMps != true || share >= 1) return 0;
    return device.keepToCores(sharersBelow(node.rank()) / count, share);
}

} // namespace quadrille
