#include "cli/timing.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>

namespace quadrille::cli {
namespace {

/// The log's words for the phases of a trace, in the order of its rows.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> phaseLabels{
    {{"steps", "Forces and update"},
     {"search", "Pair search"},
     {"halo", "Exchanges between ranks"},
     {"migration", "Migration between ranks"},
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

StepTimer::StepTimer(Device& device, const Simulation& simulation, double timeStep)
    : device_(device), simulation_(simulation), timeStep_(timeStep)
{
    restart();
}

void StepTimer::restart()
{
    device_.kernelTimes().reset();
    firstStep_ = simulation_.nextStep();
    phasesBefore_ = device_.phaseTimes().byName();
    wall_ = {};
}

Timing StepTimer::read() const
{
    Timing timing{firstStep_, simulation_.nextStep() - firstStep_, wall_.seconds()};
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

} // namespace quadrille::cli
