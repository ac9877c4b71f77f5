#include "cli/run_record.h"

#include "hardware/inventory.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

namespace quadrille::cli {
namespace {

constexpr std::string_view parametersHeading = "Input Parameters:";

std::string latestListingIn(const std::filesystem::path& log)
{
    std::string listing;
    if (std::error_code unknown; !is_regular_file(log, unknown)) return listing;
    std::ifstream file(log);
    for (std::string line; std::getline(file, line);) {
        if (line != parametersHeading) continue;
        listing.clear();
        while (std::getline(file, line) && !line.empty())
            listing += line + '\n';
    }
    return listing;
}

} // namespace

std::string dateAndTime()
{
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::array<char, 64> text{};
    localtime_r(&now, &local);
    return {text.data(), std::strftime(text.data(), text.size(), "%a %b %e %H:%M:%S %Y", &local)};
}

std::string describeHosts(const Communicator& ranks, const CpuDescription& cpu)
{
    std::array<std::int64_t, 3> counts{};
    if (ranks.onThisNode().isFirst()) counts = {1, cpu.coreCount, cpu.threadCount};
    ranks.sum(counts);
    const auto [nodes, cores, threads] = counts;
    std::error_code unknown;
    return fmt::format("Working dir:  {}\nProcess ID:   {}\n\n"
                       "Running on {} node{} with total {} cores, {} processing units\n"
                       "Hardware detected on host {}:",
                       std::filesystem::current_path(unknown).string(), getpid(), nodes, nodes > 1 ? "s" : "",
                       cores, threads, hostName());
}

std::string describeParameters(const std::string& listing, const std::filesystem::path& appendedLog)
{
    return listing == latestListingIn(appendedLog) ? "" : fmt::format("{}\n{}", parametersHeading, listing);
}

std::string describeAnnealing(const RunSettings& settings, double time)
{
    std::string text;
    if (settings.integrator == IntegratorKind::SteepestDescent) return text;
    for (const TemperatureGroup& group : settings.thermostat.groups)
        if (!group.annealing.points.empty())
            text +=
                fmt::format("Current ref_t for group {}: {:8.1f}\n", group.name, group.temperatureAt(time));
    return text.empty() ? text : text + '\n';
}

std::string startedLine(const RunSettings& settings)
{
    const bool minimises = settings.integrator == IntegratorKind::SteepestDescent;
    return fmt::format("Started {} on rank 0 {}", minimises ? "Steepest Descents" : "mdrun", dateAndTime());
}

std::string finishedLine()
{
    return "Finished mdrun on rank 0 " + dateAndTime();
}

std::string CoreTimer::describe(const Communicator& ranks, double wallSeconds) const
{
    const double seconds = static_cast<double>(ranks.sumOf(std::clock() - start_)) / CLOCKS_PER_SEC;
    return fmt::format("{:>25}{:>13}{:>11}\n{:>12} {:12.3f} {:12.3f} {:10.1f}\n", "Core t (s)", "Wall t (s)",
                       "(%)", "Time:", seconds, wallSeconds, 100 * seconds / wallSeconds);
}

} // namespace quadrille::cli
