#include "comm/device_path.h"

#include "comm/cards.h"
#include "comm/device_exchange.h"
#include "comm/direct_trials.h"
#include "comm/peer_trials.h"
#include "comm/peers.h"
#include "comm/transport.h"

#include <fmt/format.h>

namespace quadrille {
namespace {

DevicePath stagedBecause(const std::string& why)
{
    return {false, "through pinned host memory, because " + why};
}

DevicePath directBecause(const std::string& why)
{
    return {true, "from GPU to GPU, because " + why};
}

/// One rank's GPU memory is handled by the MPI of the ranks that it talks to as well, so any rank has a veto.
DevicePath pathOfAll(Device& device, const Communicator& ranks, const PathFacts& facts)
{
    DevicePath own = chooseDevicePath(device.traits().backend, facts);
    const std::int64_t directCount = ranks.sumOf(own.isDirect ? 1 : 0);
    if (directCount == 0) return own;
    if (directCount < ranks.size()) {
        const std::string veto = fmt::format("{}, on rank {}", own.description, ranks.rankInJob());
        return {false, ranks.firstText(own.isDirect ? "" : veto)};
    }

    // The user may know that MPI does without CUDA's IPC, or that all is well where no trial can be made.
    const bool isForced = ranks.sumOf(facts.forced ? 1 : 0) == ranks.size();
    if (!isForced)
        if (const std::string obstacle = tryOpeningCards(device, ranks); !obstacle.empty())
            return stagedBecause(obstacle);
    const MessageTrial trial = tryDirectMessages(device, ranks);
    if (!trial.obstacle.empty() && (trial.wasMade || !isForced)) return stagedBecause(trial.obstacle);
    return directBecause(isForced ? "GMX_FORCE_GPU_AWARE_MPI is set"
                                  : "the MPI library is CUDA-aware, as a trial has shown");
}

} // namespace

std::optional<int> findCardSharer(const Communicator& node, const GpuDescription* gpu)
{
    const std::vector<Card> cards = cardsOf(node, gpu != nullptr ? *gpu : GpuDescription());
    for (const Card& other : cards)
        if (gpu != nullptr && other.rankInJob != node.rankInJob() && other.uuid == cards[node.rank()].uuid)
            return other.rankInJob;
    return {};
}

DevicePath chooseDevicePath(Backend backend, const PathFacts& facts)
{
    if (backend == Backend::Host) return {false, "from the CPU's memory straight to MPI"};
    if (backend == Backend::OpenCL) return stagedBecause("MPI can't reach OpenCL's buffers");
    if (facts.disabled) return stagedBecause("GMX_DISABLE_DIRECT_GPU_COMM is set");
    if (facts.forced) return directBecause("GMX_FORCE_GPU_AWARE_MPI is set");
    if (facts.libraryIsCudaAware == true) return directBecause("the MPI library says that it is CUDA-aware");
    return stagedBecause(
        facts.libraryIsCudaAware
            ? "the MPI library is not CUDA-aware"
            : "the MPI library can't say whether it is CUDA-aware (if it is, set GMX_FORCE_GPU_AWARE_MPI)");
}

DevicePath settleDevicePath(Device& device, const Communicator& ranks, const PathFacts& facts)
{
    if (ranks.isAlone()) return chooseDevicePath(device.traits().backend, facts);
    const int coreCount = shareCards(device, ranks, facts.gpu, facts.atomCount);
    auto [peers, obstacle] = findPeers(device, ranks, facts);
    DevicePath path{false, "by peer memory"};
    if (exchangesNeedHost(device, ranks)) {
        path = pathOfAll(device, ranks, facts);
        if (peers) path.description = "by peer memory within a node, and between nodes " + path.description;
    }
    ranks.transport().takesCudaMemory = path.isDirect;
    path.coreCount = coreCount;
    path.peers = std::move(peers);
    path.whyNoPeers = std::move(obstacle);
    return path;
}

PathCosts costsOfPath(Backend backend, const Communicator& ranks)
{
    if (backend == Backend::Host || ranks.isAlone()) return {5, 1, 2e-4, 1};
    const std::shared_ptr<const Peers> peers = ranks.transport().peers.lock();
    if (!peers || peers->node().size() < ranks.size()) return {35, 2, 5e-5, ranks.ranksOnCard()};
    return {8, 0, 4e-6, ranks.ranksOnCard()};
}

} // namespace quadrille
