#include "cli/commands/bench_result.h"

#include "diagnostics/acceptance/report.h"
#include "run/record.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace quadrille::cli {

std::string BenchResult::table() const
{
    const std::string method = useful.sampledAtoms == activeAtomCount
                                   ? "counted exactly"
                                   : fmt::format("from {} of {} atoms", useful.sampledAtoms, activeAtomCount);
    return fmt::format("{}\n{}\n{}\n"
                       "Final temperature: {:.0f} K\n"
                       "Useful pairs:      {:.0f} per step ({}), {:.1f}% of those listed\n"
                       "Pair rate:         {:.3g} useful pairs per second\n"
                       "Performance:       {:.3f} ns/day\n",
                       describeRun(input, plan, device), timing.table(),
                       memory.describe(input.topology.atomCount()), temperature, useful.pairs, method,
                       100 * usefulShare(), usefulPairsPerSecond(), timing.nsPerDay);
}

std::string BenchResult::json() const
{
    using Json = nlohmann::ordered_json;
    constexpr int formatVersion = 1;

    Json kernels = Json::array();
    for (const KernelCost& kernel : timing.kernels)
        kernels.push_back(
            {{"name", kernel.name}, {"launches", kernel.launches}, {"seconds", kernel.seconds}});
    const int atomCount = input.topology.atomCount();
    const Json all = {
        {"format_version", formatVersion},
        {"quadrille_version", version},
        {"system", system},
        {"atoms", atomCount},
        {"time_step_ps", input.settings.timeStep},
        {"device",
         {{"backend", acceptance::keyOf(device.backend)}, {"name", device.name}, {"threads", threadCount}}},
        {"pair_list",
         {{"cluster_size", device.clusterSize},
          {"search_interval", plan.searchInterval},
          {"outer_radius_nm", plan.outerRadius},
          {"prune_interval", plan.pruneInterval},
          {"inner_radius_nm", plan.innerRadius}}},
        {"warm_up_steps", timing.firstStep},
        {"steps", timing.stepCount},
        {"wall_seconds", timing.wallSeconds},
        {"ns_per_day", timing.nsPerDay},
        {"temperature_k", temperature},
        {"pairs",
         {{"active_atoms", activeAtomCount},
          {"sampled_atoms", useful.sampledAtoms},
          {"useful", std::llround(useful.pairs)},
          {"listed", listedPairs},
          {"useful_share", usefulShare()},
          {"useful_per_second", usefulPairsPerSecond()}}},
        {"kernels", kernels},
        {"memory",
         {{"device_bytes", memory.buffers},
          {"device_bytes_per_atom", memory.buffers / atomCount},
          {"process_bytes", memory.process}}},
    };
    // A driver may name its device in any encoding.
    return all.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace quadrille::cli
