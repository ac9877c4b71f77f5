#include "cli/commands/bench_scaling.h"

#include "run/run.h"
#include "run/timing.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace quadrille::cli {

std::string ScalingResult::table() const
{
    std::string text = fmt::format("Strong scaling of {}, {} atoms, over {} steps on {}\n"
                                   "{:>6}{:>9}{:>11}{:>11}{:>10}{:>12}{:>12}  Halos travel\n",
                                   system, input.topology.atomCount(), stepCount, device.name, "Ranks",
                                   "Devices", "us/step", "ns/day", "Speed-up", "Efficiency", "Halo atoms");
    for (const auto& [rankCount, deviceCount, seconds, haloAtoms, path] : rows) {
        const double speedUp = rows.front().seconds / seconds;
        text += fmt::format("{:6}{:9}{:11.1f}{:11.2f}{:10.2f}{:11.0f}%{:12.0f}{}\n", rankCount, deviceCount,
                            1e6 * seconds, nsPerDay(1, input.settings.timeStep, seconds), speedUp,
                            100 * speedUp / deviceCount, haloAtoms, path.empty() ? "" : "  " + path);
    }
    return text;
}

std::string ScalingResult::json() const
{
    using Json = nlohmann::ordered_json;
    constexpr int formatVersion = 1;

    Json runs = Json::array();
    for (const auto& [rankCount, deviceCount, seconds, haloAtoms, path] : rows)
        runs.push_back({{"ranks", rankCount},
                        {"devices", deviceCount},
                        {"us_per_step", 1e6 * seconds},
                        {"ns_per_day", nsPerDay(1, input.settings.timeStep, seconds)},
                        {"efficiency", rows.front().seconds / seconds / deviceCount},
                        {"halo_atoms", std::llround(haloAtoms)},
                        {"path", path}});
    const Json all = {{"format", "quadrille-scaling"},
                      {"format_version", formatVersion},
                      {"quadrille_version", version},
                      {"system", system},
                      {"atoms", input.topology.atomCount()},
                      {"device", device.name},
                      {"steps", stepCount},
                      {"runs", runs}};
    // A driver may name its device in any encoding.
    return all.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace quadrille::cli
