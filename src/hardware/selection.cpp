#include "hardware/selection.h"

#include "gpu_utils/cuda_sharing.h"
#include "gpu_utils/host_device.h"
#include "hardware/candidates.h"
#include "hardware/probe.h"
#include "hardware/report.h"
#include "hardware/threads.h"

namespace quadrille {
namespace {

std::string kindWanted(const DeviceRequest& request)
{
    return request.backend ? fmt::format("{} device", nameOf(*request.backend)) : "GPU";
}

/// The first candidate that passes the probe; without a device if none does and the CPU will do.
Selection openBestGpu(Inventory& inventory, const DeviceRequest& request, const Environment& environment,
                      NodePlace place)
{
    const std::vector<int> wantedIds = request.gpuTasks.empty()
                                           ? wantedGpuIds(request, environment)
                                           : std::vector{gpuIdOfRank(request, place.rank, place.count)};
    detectGpus(inventory, environment, request.backend, request.clusterSize);
    // Switching detection off overrides the ids, as a job script may have both.
    if (environment.skipGpuDetection && request.processor == Processor::Auto) return {};

    const GpuOptions options{.clusterSize = request.clusterSize,
                             .cacheFolder = environment.kernelCacheFolder,
                             .reproducible = request.reproducible};
    for (const int id : dealCandidates(rankCandidates(inventory, request.backend, wantedIds), inventory,
                                       place.rank, place.count)) {
        ListedGpu& gpu = inventory.gpus[id];
        if (auto device = openAndProbe(gpu.description, options, gpu.verdict)) {
            std::string summary = fmt::format("Running on GPU #{}, {}, under {}.", id, gpu.description.name,
                                              nameOf(gpu.description.backend));
            return {.device = std::move(device),
                    .summary = std::move(summary),
                    .offeredGpuIds = offeredGpuIds(inventory, request, environment, id),
                    .gpuId = id,
                    .gpu = gpu.description};
        }
    }
    if (!wantedIds.empty())
        throw DeviceError("None of the GPUs that were asked for by id is usable.\n{}", asText(inventory));
    if (request.processor == Processor::Gpu)
        throw DeviceError("-nb gpu needs a usable {}, and there is none.\n{}", kindWanted(request),
                          asText(inventory));
    return {};
}

/// The end of a sentence.
std::string whyNoGpu(const Inventory& inventory, const DeviceRequest& request, const Environment& environment)
{
    if (request.processor == Processor::Cpu) return "";
    if (environment.skipGpuDetection) return ", because GMX_DISABLE_GPU_DETECTION is set";
    std::string refused;
    for (const auto& [id, gpu, verdict] : inventory.gpus)
        if (request.backend.value_or(gpu.backend) == gpu.backend)
            refused += fmt::format("{}#{} is {}", refused.empty() ? "" : ", ", id, nameOf(verdict.status));
    if (refused.empty()) return fmt::format(", because no {} was found", kindWanted(request));
    return fmt::format(", because no {} is usable ({}; `quadrille devices` says why)", kindWanted(request),
                       refused);
}

Selection openCpu(const Cpu& cpu, Inventory& inventory, const DeviceRequest& request,
                  const Environment& environment)
{
    const auto warn = [&](std::string text) { inventory.notes.push_back({std::move(text), true}); };
    std::unique_ptr<Device> host =
        makeHostDevice(threadCountFor(inventory.cpu, request, environment), request.reproducible);
    const int threadCount = hostThreadCount(*host);
    const std::vector<int> places = placesFor(inventory.cpu, threadCount, request.pinning, environment);
    const bool pinned = !places.empty() && cpu.pin(places);

    if (const int allowed = inventory.cpu.allowedThreadCount(); threadCount > allowed)
        warn(fmt::format(
            "{} threads must share {} hardware threads, which is slow, and rules out pinning. Ask for "
            "fewer, or widen the launcher's binding.",
            threadCount, allowed));
    else if (request.pinning == Pinning::On && !pinned)
        warn(environment.openMpPins
                 ? "-pin on has no effect, because OpenMP's own variables place the threads."
                 : "-pin on has no effect, because the system refuses to pin threads.");
    if (request.clusterSize != 0 && request.clusterSize != host->traits().clusterSize)
        warn(fmt::format("-cluster-size has no effect on the CPU, which always uses {}.",
                         host->traits().clusterSize));

    return {.device = std::move(host),
            .summary =
                fmt::format("Running on the CPU with {} {}thread{}{}.", threadCount, pinned ? "pinned " : "",
                            threadCount == 1 ? "" : "s", whyNoGpu(inventory, request, environment))};
}

/// Ranks that the launcher has bound apart keep what it gave them.
CpuDescription ownShare(const CpuDescription& cpu, const Communicator& node)
{
    const std::array binding{cpu.allowedCores.empty() ? 0 : cpu.allowedCores[0][0], cpu.allowedThreadCount()};
    const auto bindings = node.allGather(std::span(&binding, 1));
    const auto sharersBelow = [&](int rank) {
        return static_cast<int>(std::count(bindings.begin(), bindings.begin() + rank, binding));
    };
    return shareOfCpu(cpu, sharersBelow(node.rank()), sharersBelow(node.size()), node.size());
}

} // namespace

std::unique_ptr<Device> openCudaAheadOfMpi(const DeviceRequest& request, const Environment& environment,
                                           NodePlace place)
{
    if (request.processor == Processor::Cpu || request.backend == Backend::OpenCL ||
        environment.disableDirectGpuComm)
        return nullptr;
    Inventory inventory;
    try {
        return openBestGpu(inventory, request, environment, place).device;
    } catch (const Error&) {
        return nullptr; // selectDevice will report it, or do better once it knows the node's ranks
    }
}

Selection selectDevice(DeviceRequest request, const Environment& environment, const Communicator& node)
{
    if (request.threadCount > 0 && request.openMpThreadCount > 0 &&
        request.threadCount != request.openMpThreadCount)
        throw InputError(
            "-nt is {} but -ntomp is {}. With one rank they must be equal; give only one of them.",
            request.threadCount, request.openMpThreadCount);

    const Cpu cpu;
    const CpuDescription whole = cpu.describe();
    std::optional<CpuDescription> picked = whole;
    if (request.pinning != Pinning::Off && (request.pinOffset > 0 || request.pinStride > 0)) {
        const int count = threadCountAskedFor(request, environment) * node.size();
        picked = pickThreads(*picked, request.pinOffset, request.pinStride, count);
    }
    Inventory inventory{ownShare(picked.value_or(whole), node)};
    if (!picked) {
        request.pinning = Pinning::Off;
        inventory.notes.push_back({"No thread is pinned, because -pinoffset and -pinstride reach beyond the "
                                   "hardware threads that this process may use.",
                                   true});
    }
    Selection selection;
    if (request.processor == Processor::Cpu)
        inventory.notes.push_back({"No GPU was looked for, because of -nb cpu."});
    else
        selection = openBestGpu(inventory, request, environment, {node.rank(), node.size()});
    if (!selection.device) selection = openCpu(cpu, inventory, request, environment);

    selection.processors = whole;
    selection.report = asText(inventory) + selection.summary + '\n';
    for (const Note& note : inventory.notes)
        if (note.isWarning) selection.warnings.push_back("Warning: " + note.text);
    return selection;
}

PathFacts pathFactsOf(std::optional<bool> libraryIsCudaAware, const Environment& environment,
                      const GpuDescription* gpu)
{
    PathFacts facts{libraryIsCudaAware, environment.forceGpuAwareMpi, environment.disableDirectGpuComm,
                    environment.ranksPerNode};
    if (gpu == nullptr || gpu->backend != Backend::Cuda) return facts;
    facts.makeSharing = makeCudaSharing;
    facts.gpu = gpu;
    return facts;
}

} // namespace quadrille
