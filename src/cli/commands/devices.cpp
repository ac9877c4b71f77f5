#include "cli/commands/commands.h"
#include "hardware/report.h"

namespace quadrille::cli {

int devices(const CommandLine& line, std::optional<Job>& /*job*/)
{
    bool json = false;
    std::string clusterSize = "auto";
    Options options("Lists the CPU and every CUDA and OpenCL device, and says why any can't be used.");
    options.flag("json", json, "Print JSON");
    options.choice("cluster-size", clusterSize, {"auto", "4", "8"},
                   "Judge the devices for this cluster size");
    if (!options.parse(line)) return 0;

    const Inventory inventory =
        takeInventory(readEnvironment(), clusterSize == "auto" ? 0 : std::stoi(clusterSize));
    fmt::print("{}", json ? asJson(inventory) : asText(inventory));
    return 0;
}

} // namespace quadrille::cli
