#include "cli/commands/commands.h"
#include "hardware/report.h"

namespace quadrille::cli {

void devices(const CommandLine& line)
{
    bool json = false;
    std::string clusterSize = "auto";
    Options options("Lists the CPU and every CUDA and OpenCL device, and says why any can't be used.");
    options.flag("json", json, "Print JSON");
    options.choice("cluster-size", clusterSize, {"auto", "4", "8"},
                   "Judge the devices for this cluster size");
    if (!options.parse(line)) return;

    const Inventory inventory =
        takeInventory(readEnvironment(), clusterSize == "auto" ? 0 : std::stoi(clusterSize));
    fmt::print("{}", json ? asJson(inventory) : asText(inventory));
}

} // namespace quadrille::cli
