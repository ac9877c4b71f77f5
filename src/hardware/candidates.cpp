#include "hardware/candidates.h"

#include "hardware/report.h"

#include <algorithm>
#include <charconv>

namespace quadrille {
namespace {

/// As in GROMACS, each digit is an id, unless there is a comma: "12" is two ids and "12," is one.
std::vector<int> parseIds(std::string_view source, std::string_view text)
{
    const bool commas = text.find(',') != std::string_view::npos;
    std::vector<int> ids;
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view word = rest.substr(0, commas ? rest.find(',') : 1);
        rest.remove_prefix(std::min(word.size() + (commas ? 1 : 0), rest.size()));
        int id = 0;
        const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), id);
        if (error != std::errc() || end != word.data() + word.size() || id < 0)
            throw InputError("{} takes ids such as 1, 01 or 0,1, not '{}'.", source, text);
        ids.push_back(id);
    }
    return ids;
}

/// A rough count of floating-point lanes. It is the same for one card under either back end.
int laneTotal(const GpuDescription& gpu)
{
    switch (gpu.vendor) {
    case Vendor::Nvidia: return 128 * gpu.computeUnits;
    // The compute unit that OpenCL counts on RDNA, whose wavefronts have 32 lanes, is a pair of them.
    case Vendor::Amd: return (gpu.wavefrontWidth == 32 ? 128 : 64) * gpu.computeUnits;
    default: return 8 * gpu.computeUnits;
    }
}

/// A card may be listed under both back ends, and a weaker make may stand beside the best.
auto kindOf(const ListedGpu& gpu)
{
    return std::tuple(gpu.description.backend, gpu.description.vendor, gpu.verdict.reason.empty());
}

} // namespace

std::vector<int> wantedGpuIds(const DeviceRequest& request, const Environment& environment)
{
    std::vector<int> byFlag = parseIds("-gpu_id", request.gpuIds);
    std::vector<int> byVariable = parseIds("GMX_GPU_ID", environment.gpuIds);
    std::ranges::sort(byFlag);
    std::ranges::sort(byVariable);
    if (byFlag.empty()) return byVariable;
    if (!byVariable.empty() && byVariable != byFlag)
        throw InputError("-gpu_id is {} but GMX_GPU_ID is {}. Give only one of them.", request.gpuIds,
                         environment.gpuIds);
    return byFlag;
}

int gpuIdOfRank(const DeviceRequest& request, int nodeRank, int nodeRankCount)
{
    if (!request.gpuIds.empty()) throw InputError("Give only one of -gpu_id and -gputasks.");
    // GROMACS gives a rank that also does PME two ids. Here its first serves for everything.
    const std::vector<int> ids = parseIds("-gputasks", request.gpuTasks);
    if (ids.size() % nodeRankCount != 0)
        throw InputError(
            "-gputasks has {} ids, but needs one for each of the {} ranks, or simulations, on this node.",
            ids.size(), nodeRankCount);
    return ids[ids.size() / nodeRankCount * nodeRank];
}

std::vector<int> offeredGpuIds(const Inventory& inventory, const DeviceRequest& request,
                               const Environment& environment, int id)
{
    const std::vector<int> allowed = request.gpuTasks.empty() ? wantedGpuIds(request, environment)
                                                              : parseIds("-gputasks", request.gpuTasks);
    std::vector<int> ids = rankCandidates(inventory, {}, {});
    std::erase_if(ids, [&](int other) {
        return kindOf(inventory.gpus[other]) != kindOf(inventory.gpus[id]) ||
               (!allowed.empty() && std::ranges::count(allowed, other) == 0);
    });
    return ids;
}

std::vector<int> dealCandidates(std::vector<int> ids, const Inventory& inventory, int nodeRank,
                                int nodeRankCount)
{
    if (ids.empty()) return ids;
    const auto best = kindOf(inventory.gpus[ids.front()]);
    const auto peers = std::stable_partition(ids.begin(), ids.end(),
                                             [&](int id) { return kindOf(inventory.gpus[id]) == best; });
    const auto used = std::min<std::ptrdiff_t>(peers - ids.begin(), nodeRankCount);
    std::rotate(ids.begin(), ids.begin() + used * nodeRank / nodeRankCount, peers);
    return ids;
}

std::vector<int> rankCandidates(const Inventory& inventory, std::optional<Backend> backend,
                                std::span<const int> wantedIds)
{
    const std::vector<ListedGpu>& gpus = inventory.gpus;
    const auto hasBackend = [&](int id) { return !backend || gpus[id].description.backend == backend; };
    for (const int id : wantedIds) {
        if (id >= std::ssize(gpus))
            throw DeviceError("GPU #{} was asked for, but there is none with that id.\n{}", id,
                              asText(inventory));
        if (!hasBackend(id))
            throw DeviceError("GPU #{} was asked for, but it is not among the {} devices.\n{}", id,
                              nameOf(*backend), asText(inventory));
    }

    std::vector<int> ids;
    for (const ListedGpu& gpu : gpus)
        if (gpu.verdict.usable() && hasBackend(gpu.id) &&
            (wantedIds.empty() || std::ranges::count(wantedIds, gpu.id) > 0))
            ids.push_back(gpu.id);
    // A lifted veto comes last. Ties go to the lower id, and so to CUDA.
    std::ranges::stable_sort(ids, {}, [&](int id) {
        return std::pair(!gpus[id].verdict.reason.empty(), -laneTotal(gpus[id].description));
    });
    return ids;
}

} // namespace quadrille
