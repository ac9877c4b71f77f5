// Whether what a kernel writes to a peer's memory is whole by the time that the peer reads it, and how fast.
#include "comm/peers.h"

#include "core/stopwatch.h"
#include "diagnostics/acceptance/checks.h"
#include "diagnostics/kernels/peer_trial.h"

namespace quadrille::acceptance {
namespace {

struct PairTrial {
    double seconds = 0; ///< of a round: writing, meeting and reading, both ways at once
    int wrongCount = 0;
};

/// All ranks call it together. One without a `partner` only waits.
PairTrial tryPair(Device& device, const Communicator& ranks, std::optional<int> partner, int itemCount,
                  int replayCount)
{
    constexpr int roundsInReplay = 20, warmingReplays = 2;
    const Program program(device, "diagnostics/kernels/peer_trial.h", {}, {.isLight = true});
    DeviceExchange exchange(device, ranks, sizeof(Int4));
    std::vector<Route> routes;
    if (partner) routes.push_back({*partner, static_cast<size_t>(itemCount)});
    exchange.setRoutes(routes, routes);
    Buffer<int> wrongCount(device, 1);
    Recordings recordings(device);
    const auto passRounds = [&] {
        for (int round = 0; round < roundsInReplay; ++round) {
            program.launch(NAMED(writeTrialMessage), itemCount, round, ranks.rank(), exchange.routing(),
                           exchange.mail());
            exchange.run();
            program.launch(NAMED(checkTrialMessage), itemCount, round, partner.value(), exchange.routing(),
                           exchange.mail(), wrongCount);
        }
    };

    Stopwatch watch;
    for (const int count : {warmingReplays, replayCount}) {
        ranks.barrier();
        watch = {};
        for (int n = 0; partner && n < count; ++n)
            recordings.replay("rounds", passRounds);
        device.wait();
    }
    return {watch.seconds() / (replayCount * roundsInReplay), wrongCount.read().front()};
}

Finding findingOf(int partner, PairTrial small, PairTrial large, double largeBytes)
{
    if (small.wrongCount + large.wrongCount > 0)
        return Finding::of(Outcome::Fail, "{} parts of what rank {} wrote to this GPU were wrong or late.",
                           small.wrongCount + large.wrongCount, partner);
    const double latency = 1e6 * small.seconds, bandwidth = 1e-9 * largeBytes / large.seconds;
    Finding finding =
        Finding::of(Outcome::Pass, "With rank {}: {:.1f} us, {:.3g} GB/s.", partner, latency, bandwidth);
    finding.measured = {{"peer_rank", partner}, {"latency_us", latency}, {"gigabytes_per_second", bandwidth}};
    return finding;
}

/// Of the whole job, since the table shows only the first finding.
Finding summaryOf(std::span<const Finding> own, const Communicator& ranks)
{
    constexpr double none = -std::numeric_limits<double>::infinity();
    std::array extremes{none, none, none, none};
    for (const Finding& finding : own) {
        if (finding.outcome != Outcome::Pass) continue;
        const double latency = finding.measured.at("latency_us"),
                     bandwidth = finding.measured.at("gigabytes_per_second");
        for (size_t n = 0; const double value : {-latency, latency, -bandwidth, bandwidth})
            extremes[n] = std::max(extremes[n], value), ++n;
    }
    ranks.maximise(extremes);
    return Finding::of(
        Outcome::Pass, "All pairs of peers, {} in all: {:.1f} to {:.1f} us, {:.3g} to {:.3g} GB/s.",
        ranks.sumOf(std::ssize(own)) / 2, -extremes[0], extremes[1], -extremes[2], extremes[3]);
}

} // namespace

std::vector<Finding> checkPeers(Device& device, const Communicator& ranks, const DevicePath& path)
{
    if (!path.peers)
        return {path.whyNoPeers.empty()
                    ? Finding::of(Outcome::Skip, "No node has several ranks. Start one for each GPU.")
                    : Finding::of(Outcome::Skip, "Peer memory is not used, because {}.", path.whyNoPeers)};

    // One pair of each node at a time, so that no two share a link.
    constexpr int largeCount = 1 << 20;
    const Communicator& node = path.peers->node();
    const int own = ranks.rank(), mostPeers = static_cast<int>(ranks.maximumOf(node.size()));
    const std::vector<int> members = node.allGather(std::span(&own, 1));
    std::vector<Finding> findings;
    for (int one = 0; one < mostPeers; ++one)
        for (int other = one + 1; other < mostPeers; ++other) {
            std::optional<int> partner;
            if (other < node.size() && (node.rank() == one || node.rank() == other))
                partner = members[one + other - node.rank()];
            const PairTrial small = tryPair(device, ranks, partner, 1024, 50),
                            large = tryPair(device, ranks, partner, largeCount, 2);
            if (partner) findings.push_back(findingOf(*partner, small, large, largeCount * sizeof(Int4)));
        }
    const Finding summary = summaryOf(findings, ranks);
    if (ranks.isFirst()) findings.insert(findings.begin(), summary);
    return findings;
}

} // namespace quadrille::acceptance
