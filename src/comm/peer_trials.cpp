#include "comm/peer_trials.h"

#include "comm/cards.h"
#include "comm/device_exchange.h"
#include "comm/peers.h"
#include "comm/transport.h"
#include "core/errors.h"
#include "gpu_utils/cuda_sharing.h"

namespace quadrille {
namespace {

/// Why this rank's kernels must not wait for those of one of the others; empty if they may.
std::string obstacleAmong(std::span<const Card> cards, const Card& own, const GpuDescription& gpu,
                          std::optional<int> sharer)
{
    constexpr int firstWithMemoryModel = 70;
    if (gpu.computeCapability < firstWithMemoryModel)
        return fmt::format("the GPU of rank {} is older than compute capability 7.0", own.rankInJob);
    // A kernel that waits would keep the card for the whole of its time slice.
    if (sharer && gpu.isUnderMps != true)
        return fmt::format("ranks {} and {} share a GPU{}", own.rankInJob, *sharer,
                           gpu.isUnderMps ? " without MPS" : ", whose driver can't say whether MPS is on");
    for (const Card& other : cards) {
        if (other.uuid == own.uuid) continue;
        const std::string both = fmt::format("ranks {} and {}", own.rankInJob, other.rankInJob);
        // CUDA promises nothing of a flag in another GPU's memory unless the link has them.
        const std::optional<bool> hasAtomics = linkHasAtomics(own.name(), other.name());
        if (!hasAtomics)
            return both + " don't see each other's GPUs (under Slurm, give --gpus-per-node rather than "
                          "--gpus-per-task)";
        if (!*hasAtomics) return "the link between the GPUs of " + both + " lacks NVLink's atomic operations";
    }
    return "";
}

/// Each rank sends a word to every peer, in both halves of the inbox. Returns the obstacle, if there is one.
std::string tryMessages(Device& device, const Communicator& ranks, const Peers& peers)
{
    std::vector<Route> routes;
    for (int rank = 0; rank < ranks.size(); ++rank)
        if (peers.numberOf(rank)) routes.push_back({rank, 1});
    DeviceExchange exchange(device, ranks, sizeof(int));
    exchange.setRoutes(routes, routes);
    Buffer<int> words(device, routes.size());
    std::string obstacle;
    for (const int first : {1, 1 + ranks.size()}) {
        words.write(std::vector(routes.size(), first + ranks.rank()));
        exchange.fillFrom(words);
        exchange.run();
        exchange.emptyInto(words);
        if (!std::ranges::equal(words.read(), routes, {}, {},
                                [&](Route route) { return first + route.rank; }))
            obstacle = fmt::format("what they wrote in a trial did not reach rank {}", ranks.rankInJob());
    }
    return obstacle;
}

FoundPeers connectPeers(Device& device, const Communicator& ranks, const Communicator& node,
                        const PathFacts& facts)
{
    std::string obstacle = facts.disabled ? "GMX_DISABLE_DIRECT_GPU_COMM is set" : "";
    if (obstacle.empty() && facts.gpu != nullptr && facts.gpu->uuid.empty())
        obstacle = fmt::format("the GPU of rank {} has no UUID", ranks.rankInJob());
    if (obstacle = ranks.firstText(obstacle); !obstacle.empty()) return {nullptr, obstacle};
    if (facts.gpu != nullptr) {
        const std::vector<Card> cards = cardsOf(node, *facts.gpu);
        const std::optional<int> sharer = findCardSharer(ranks.onThisNode(), facts.gpu);
        obstacle = ranks.firstText(
            obstacleAmong(cards, cards[node.rank()], *facts.gpu, sharer ? sharer : facts.cardSharer));
        if (!obstacle.empty()) return {nullptr, obstacle};
    }

    auto peers = std::make_shared<Peers>(device, ranks, node, facts.makeSharing(device), facts.patience);
    if (obstacle = ranks.firstText(peers->connect()); !obstacle.empty()) return {nullptr, obstacle};
    ranks.transport().peers = peers;
    if (obstacle = ranks.firstText(tryMessages(device, ranks, *peers)); !obstacle.empty())
        return {nullptr, obstacle};
    return {peers};
}

} // namespace

FoundPeers findPeers(Device& device, const Communicator& ranks, const PathFacts& facts)
{
    Transport& transport = ranks.transport();
    transport.peers.reset();
    if (!facts.makeSharing) return {};
    const Communicator machine = ranks.onThisNode();

    const int most =
        facts.ranksPerNode > 0 ? std::min(facts.ranksPerNode, Peers::mostPeers) : Peers::mostPeers;
    const Communicator node = machine.split(machine.rank() / most);
    return ranks.maximumOf(node.size()) > 1 ? connectPeers(device, ranks, node, facts) : FoundPeers();
}

} // namespace quadrille
