#include "cli/rank_report.h"

#include "hardware/inventory.h"

#include <fmt/format.h>

#include <numeric>

namespace quadrille::cli {

std::string RankReport::layout(const DevicePath& path, const std::string& device) const
{
    const Domain& domain = simulation_.domain();
    const Communicator& ranks = domain.ranks();
    if (ranks.isAlone()) return "";
    const std::string own = fmt::format("  Rank {} on {}, {} atoms: {}\n", ranks.rank(), hostName(),
                                        domain.topology().homeCount(), device);
    const std::vector<char> lines = joined(ranks.gather(std::vector(own.begin(), own.end())));
    const auto [x, y, z] = domain.grid().shape();
    return fmt::format("Domains: {} ranks in a grid of {} x {} x {}\nHalos travel {}.\n{}", ranks.size(), x,
                       y, z, path.description, std::string_view(lines.data(), lines.size()));
}

void RankReport::restart()
{
    waitedBefore_ = simulation_.domain().ranks().waitedSeconds();
    bytesBefore_ = exchangedBytes(simulation_.domain().ranks());
}

std::string RankReport::costs(const Timing& timing) const
{
    const Communicator& ranks = simulation_.domain().ranks();
    if (ranks.isAlone()) return "";
    const double waited = ranks.waitedSeconds() - waitedBefore_;
    const std::vector<double> waits = ranks.allGather(std::span(&waited, 1));
    const double meanWait = std::accumulate(waits.begin(), waits.end(), 0.0) / ranks.size();
    const auto perRankAndStep = [&](std::int64_t bytes) {
        return static_cast<double>(ranks.sumOf(bytes)) / ranks.size() / static_cast<double>(timing.stepCount);
    };
    const double direct = perRankAndStep(exchangedBytes(ranks).direct - bytesBefore_.direct);
    const double staged = perRankAndStep(exchangedBytes(ranks).staged - bytesBefore_.staged);
    const HaloStatistics halo = simulation_.halo().statistics();
    return fmt::format(
        "Ranks\n"
        "  Imbalance of counted work: {:.1f} %\n"
        "  Migrations: {}\n"
        "  Halo atoms of the pair list, per rank: {:.0f}\n"
        "  Time spent waiting in MPI: {:.1f} % on average, from {:.3f} to {:.3f} s\n"
        "  Bytes sent and received per rank and step: {:.0f} direct, {:.0f} copied through the host\n",
        100 * halo.imbalance, halo.migrationCount, halo.haloSlots / ranks.size(),
        100 * meanWait / timing.wallSeconds, std::ranges::min(waits), std::ranges::max(waits), direct,
        staged);
}

} // namespace quadrille::cli
