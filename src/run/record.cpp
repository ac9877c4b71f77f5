#include "run/record.h"

#include "hardware/inventory.h"
#include "minimise/minimiser.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

namespace quadrille {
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

std::string describeShake(const RunSettings& settings)
{
    if (settings.shakeTolerance == 0) return "";
    return fmt::format("Note: LINCS takes the place of SHAKE, with lincs-order = {} and lincs-iter = {} for "
                       "shake-tol = {:g}.\n",
                       settings.lincsOrder, settings.lincsIterations, settings.shakeTolerance);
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

std::string describeHosts(const Communicator& ranks, const CpuDescription& cpu,
                          const std::filesystem::path& folder)
{
    std::array<std::int64_t, 3> counts{};
    if (ranks.onThisNode().isFirst()) counts = {1, cpu.coreCount, cpu.threadCount};
    ranks.sum(counts);
    const auto [nodes, cores, threads] = counts;
    std::error_code unknown;
    return fmt::format("Working dir:  {}\nProcess ID:   {}\n\n"
                       "Running on {} node{} with total {} cores, {} processing units\n"
                       "Hardware detected on host {}:",
                       canonical(folder, unknown).string(), getpid(), nodes, nodes > 1 ? "s" : "", cores,
                       threads, hostName());
}

std::string describeDomains(const Domain& domain, const DevicePath& path, const std::string& device)
{
    const Communicator& ranks = domain.ranks();
    if (ranks.isAlone()) return "";
    const std::string own = fmt::format(
        "  Rank {} on {}, {} atoms: {}{}\n", ranks.rank(), hostName(), domain.topology().homeCount(), device,
        path.coreCount > 0 ? fmt::format(" It keeps to {} of the multiprocessors.", path.coreCount) : "");
    const std::vector<char> lines = joined(ranks.gather(std::vector(own.begin(), own.end())));
    const auto [x, y, z] = domain.grid().shape();
    const std::string refusal =
        path.whyNoPeers.empty() ? "" : fmt::format("Peer memory is not used, because {}.\n", path.whyNoPeers);
    return fmt::format("Domains: {} ranks in a grid of {} x {} x {}\nHalos travel {}.\n{}{}", ranks.size(), x,
                       y, z, path.description, refusal, std::string_view(lines.data(), lines.size()));
}

std::string describeRun(const RunInput& input, const ListPlan& plan, const DeviceTraits& device)
{
    if (input.settings.minimises())
        return fmt::format("System: {}, {} atoms\n{}:\n   Tolerance (Fmax)   = {:12.5e}\n   "
                           "Number of steps    = {:12}\n",
                           input.topology.title, input.topology.atomCount(), nameOfMinimiser(input.settings),
                           input.settings.minimiser.forceTolerance, input.settings.stepCount);
    const std::string pruning =
        plan.missesNoPair ? "whenever needed,  " : fmt::format("every   {:4} steps", plan.pruneInterval);
    return fmt::format("System: {}, {} atoms, time step {:g} ps\n"
                       "Pair list: cut-off {:.3f} nm, clusters of {} atoms\n"
                       "  searched every {:4} steps to {:.3f} nm\n"
                       "  pruned {} to {:.3f} nm\n{}",
                       input.topology.title, input.topology.atomCount(), input.settings.timeStep,
                       input.settings.nonbonded.cutoff(), device.clusterSize, plan.searchInterval,
                       plan.outerRadius, pruning, plan.innerRadius,
                       device.reproducible
                           ? "Reproducible: no pair is missed, and each is rounded by itself.\n"
                           : "") +
           describeShake(input.settings);
}

std::string describeParameters(const std::string& listing, const std::filesystem::path& appendedLog)
{
    return listing == latestListingIn(appendedLog) ? "" : fmt::format("{}\n{}", parametersHeading, listing);
}

std::string describeWarnings(std::span<const ConstraintWarning> warnings, const RunSettings& settings)
{
    std::string text;
    for (const ConstraintWarning& warning : warnings) {
        text += fmt::format("{}Step {}, time {:g} (ps)  LINCS WARNING\n"
                            "bonds that rotated more than {:g} degrees:\n"
                            " atom 1 atom 2  angle  previous, current, constraint length",
                            text.empty() ? "" : "\n\n", warning.step,
                            settings.minimises() ? static_cast<double>(warning.step)
                                                 : settings.timeAt(warning.step),
                            settings.lincsWarnAngle);
        for (const TurnedConstraint& bond : warning.worst)
            text += fmt::format("\n {:6} {:6}  {:5.1f}  {:8.4f} {:8.4f}    {:8.4f}", bond.from + 1,
                                bond.to + 1, bond.angle, bond.previous, bond.current, bond.length);
        if (warning.othersCount > 0) text += fmt::format("\n and at least {} more", warning.othersCount);
        if (warning.isLastInFull)
            text += "\nFrom here on, only the 16th step with such bonds is reported, the 32nd, and so on.";
    }
    return text;
}

std::string describeLambdas(std::string_view moment, const Lambdas& lambdas)
{
    return fmt::format("{} vector of lambda components:[ {:10.4f} ]", moment, fmt::join(lambdas.values, " "));
}

std::string describeAlchemy(const RunInput& input, const Lambdas& first)
{
    if (!input.settings.alchemy) return "";
    return fmt::format("Free energy: {} atoms differ between the states A and B.\n{}",
                       std::ranges::count_if(input.topology.atoms, &Atom::isPerturbed),
                       describeLambdas("Initial", first));
}

std::string describeAnnealing(const RunSettings& settings, double time)
{
    std::string text;
    if (settings.minimises()) return text;
    for (const TemperatureGroup& group : settings.thermostat.groups)
        if (!group.annealing.points.empty())
            text +=
                fmt::format("Current ref_t for group {}: {:8.1f}\n", group.name, group.temperatureAt(time));
    return text.empty() ? text : text + '\n';
}

} // namespace quadrille
