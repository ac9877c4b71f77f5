#include "run/timing.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace quadrille {
namespace {

/// The log's words for the phases of a trace, in the order of its rows.
constexpr std::array<std::pair<std::string_view, std::string_view>, 9> phaseLabels{
    {{"steps", "Forces and update"},
     {"search", "Pair search"},
     {"halo", "Exchanges between ranks"},
     {"migration", "Migration between ranks"},
     {"external", "External forces"},
     {"exchange", "Replica exchange"},
     {"compile", "Compiling kernels"},
     {"output", "Output"},
     {"checkpoint", "Checkpoints"}}};

/// A row for each phase that has taken time since `before`, and one for the rest of the wall time.
std::vector<PhaseCost> phasesBetween(PhaseTimes::ByName before, const PhaseTimes::ByName& now,
                                     double wallSeconds)
{
    std::vector<PhaseCost> phases;
    double rest = wallSeconds;
    for (const auto& [name, label] : phaseLabels) {
        if (!now.contains(name) || now.at(name) == before[name]) continue;
        phases.push_back(
            {std::string(label), std::chrono::duration<double>(now.at(name) - before[name]).count()});
        rest -= phases.back().seconds;
    }
    phases.push_back({"Rest", rest});
    return phases;
}

} // namespace

std::string Timing::table() const
{
    const auto perStep = [&](double seconds) { return 1e6 * seconds / static_cast<double>(stepCount); };
    std::string text = fmt::format("Time in steps {} to {}\n  {:<42}{:>11}{:>12}{:>8}\n", firstStep,
                                   firstStep + stepCount - 1, "", "Seconds", "us/step", "%");
    const auto addPhase = [&](std::string_view name, double seconds) {
        text += fmt::format("  {:<42}{:11.3f}{:12.2f}{:8.1f}\n", name, seconds, perStep(seconds),
                            100 * seconds / wallSeconds);
    };
    for (const PhaseCost& phase : phases)
        addPhase(phase.name, phase.seconds);
    addPhase("Total", wallSeconds);

    text += fmt::format(
        "\nKernels within those phases{}\n  {:<32}{:>10}{:>11}{:>12}{:>12}\n",
        kernelsAreSampled ? ", from a sample of their launches. They overlap, and so don't add up." : "", "",
        "Launches", "Seconds", "us/step", "us/launch");
    for (const auto& [name, launches, seconds] : kernels)
        text += fmt::format("  {:<32}{:10}{:11.3f}{:12.2f}{:12.2f}\n", name, launches, seconds,
                            perStep(seconds), 1e6 * seconds / static_cast<double>(launches));
    return text;
}

std::string Timing::describeRanks(const Communicator& ranks, const PairHalo* pairHalo) const
{
    if (pairHalo == nullptr) return "";
    const std::vector<double> waits = ranks.allGather(std::span(&waitedSeconds, 1));
    const double meanWait = std::accumulate(waits.begin(), waits.end(), 0.0) / ranks.size();
    const auto perRankAndStep = [&](std::int64_t count) {
        return static_cast<double>(ranks.sumOf(count)) / ranks.size() / static_cast<double>(stepCount);
    };
    const double direct = perRankAndStep(bytes.direct), staged = perRankAndStep(bytes.staged),
                 peer = perRankAndStep(bytes.peer);
    const HaloStatistics halo = pairHalo->statistics();
    return fmt::format(
        "Ranks\n"
        "  Imbalance of counted work: {:.1f} %\n"
        "  Migrations: {}\n"
        "  Halo atoms of the pair list, per rank: {:.0f}, of which the last pruned list has {:.0f}\n"
        "  Time spent waiting in MPI: {:.1f} % on average, from {:.3f} to {:.3f} s\n"
        "  Bytes sent and received per rank and step: {:.0f} direct, {:.0f} copied through the host, at most "
        "{:.0f} by peer memory\n",
        100 * halo.imbalance, halo.migrationCount, halo.haloSlots / ranks.size(),
        halo.usedSlots / ranks.size(), 100 * meanWait / wallSeconds, std::ranges::min(waits),
        std::ranges::max(waits), direct, staged, peer);
}

StepTimer::StepTimer(Device& device, Communicator ranks, double timeStep, std::int64_t firstStep)
    : device_(device), ranks_(std::move(ranks)), timeStep_(timeStep)
{
    restart(firstStep);
}

void StepTimer::restart(std::int64_t firstStep)
{
    device_.kernelTimes().reset();
    firstStep_ = firstStep;
    phasesBefore_ = device_.phaseTimes().byName();
    waitedBefore_ = ranks_.waitedSeconds();
    bytesBefore_ = exchangedBytes(ranks_);
    clockBefore_ = std::clock();
    wall_ = {};
}

Timing StepTimer::read(std::int64_t nextStep) const
{
    Timing timing{firstStep_, nextStep - firstStep_, wall_.seconds()};
    timing.coreSeconds = static_cast<double>(ranks_.sumOf(std::clock() - clockBefore_)) / CLOCKS_PER_SEC;
    timing.waitedSeconds = ranks_.waitedSeconds() - waitedBefore_;
    const ExchangedBytes bytes = exchangedBytes(ranks_);
    timing.bytes = {bytes.direct - bytesBefore_.direct, bytes.staged - bytesBefore_.staged,
                    bytes.peer - bytesBefore_.peer};
    timing.phases = phasesBetween(phasesBefore_, device_.phaseTimes().byName(), timing.wallSeconds);
    timing.kernelsAreSampled = device_.traits().backend != Backend::Host;
    timing.nsPerDay = nsPerDay(timing.stepCount, timeStep_, timing.wallSeconds);
    for (const auto& [name, time] : device_.kernelTimes().byName())
        if (time.launches > 0) timing.kernels.push_back({name, time.launches, time.seconds()});
    std::ranges::sort(timing.kernels, std::greater{}, &KernelCost::seconds);
    return timing;
}

MemoryUse::MemoryUse(const Device& device) : buffers(device.peakBytes())
{
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    process = static_cast<size_t>(usage.ru_maxrss) * 1024;
}

std::string MemoryUse::describe(int atomCount) const
{
    const auto row = [&](std::string_view name, size_t bytes) {
        return fmt::format("  {:<32}{:10.1f} MB{:10} bytes per atom\n", name,
                           1e-6 * static_cast<double>(bytes), bytes / atomCount);
    };
    return "Memory held at the peak\n" + row("Buffers on the device", buffers) +
           row("Whole process on the host", process);
}

} // namespace quadrille
