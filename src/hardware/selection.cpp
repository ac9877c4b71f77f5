#include "hardware/selection.h"

#include "gpu_utils/cuda_sharing.h"
#include "gpu_utils/forks.h"
#include "gpu_utils/gpu_commons.h"
#include "gpu_utils/host_device.h"
#include "hardware/arithmetic.h"
#include "hardware/candidates.h"
#include "hardware/probe.h"
#include "hardware/report.h"
#include "hardware/threads.h"

#include <numeric>

namespace quadrille {
namespace {

/// hwloc takes milliseconds to read the machine, so it does so once. The affinity mask is read each time.
Cpu machinesCpu()
{
    const auto lock = lockSharedState();
    static const Cpu* const cpu = new Cpu; // another thread may still need it while the process exits
    return *cpu;
}

std::string kindWanted(const DeviceRequest& request)
{
    return request.backend ? fmt::format("{} device", nameOf(*request.backend)) : "GPU";
}

std::vector<int> gpuIdsFor(const DeviceRequest& request, const Environment& environment, NodePlace place)
{
    return request.gpuTasks.empty() ? wantedGpuIds(request, environment)
                                    : std::vector{gpuIdOfRank(request, place.rank, place.count)};
}

/// The ids of the GPUs to try in this place, the best first.
std::vector<int> candidatesFor(const Inventory& inventory, const DeviceRequest& request,
                               std::span<const int> wantedIds, NodePlace place)
{
    return dealCandidates(rankCandidates(inventory, request.backend, wantedIds), inventory, place.rank,
                          place.count);
}

GpuOptions gpuOptionsFor(const DeviceRequest& request, const Environment& environment)
{
    return {.clusterSize = request.clusterSize,
            .cacheFolder = environment.kernelCacheFolder,
            .reproducible = request.reproducible};
}

/// The first candidate that passes the probe; without a device if none does and the CPU will do.
Selection openBestGpu(Inventory& inventory, const DeviceRequest& request, const Environment& environment,
                      NodePlace place, const GpuOptions& options)
{
    const std::vector<int> wantedIds = gpuIdsFor(request, environment, place);
    // Switching detection off overrides the ids, as a job script may have both.
    if (environment.skipGpuDetection && request.processor == Processor::Auto) return {};

    for (const int id : candidatesFor(inventory, request, wantedIds, place)) {
        ListedGpu& gpu = inventory.gpus[id];
        if (auto device = openAndProbe(gpu.description, options, gpu.verdict)) {
            std::string summary = fmt::format("Running on GPU #{}, {}, under {}.", id, gpu.description.name,
                                              nameOf(gpu.description.backend));
            return {.device = std::move(device),
                    .summary = std::move(summary),
                    .inexactness = gpu.verdict.inexactness,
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

    // A program that uses the library may have told the processor to flush subnormal numbers.
    std::string inexactness = request.reproducible ? findInexactness(*host) : "";
    return {.device = std::move(host),
            .summary =
                fmt::format("Running on the CPU with {} {}thread{}{}.", threadCount, pinned ? "pinned " : "",
                            threadCount == 1 ? "" : "s", whyNoGpu(inventory, request, environment)),
            .inexactness = std::move(inexactness)};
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

/// The most simulations that a rank should run at once. More would only take memory and open files.
int mostSeats(const Inventory& inventory, const CpuDescription& cpu, const DeviceRequest& request,
              const Environment& environment, int nodeRankCount)
{
    const std::vector<int> ids = rankCandidates(inventory, request.backend, {});
    if (ids.empty())
        return request.threadCount > 0 ? request.threadCount
                                       : std::max(mostGpuQueues, cpu.allowedThreadCount());
    const auto gpuCount =
        static_cast<int>(offeredGpuIds(inventory, request, environment, ids.front()).size());
    return mostGpuQueues * std::max(gpuCount / nodeRankCount, 1);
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
        detectGpus(inventory, environment, request.backend, request.clusterSize);
        return openBestGpu(inventory, request, environment, place, gpuOptionsFor(request, environment))
            .device;
    } catch (const Error&) {
        return nullptr; // selectDevice will report it, or do better once it knows the node's ranks
    }
}

Selection selectDevice(DeviceRequest request, const Environment& environment, const Communicator& node)
{
    return Seats(std::move(request), environment, node).open(0);
}

Seats::Seats(DeviceRequest request, Environment environment, const Communicator& node, int simulationCount,
             bool atOnce)
    : request_(std::move(request)), environment_(std::move(environment)), atOnce_(atOnce),
      cpu_(machinesCpu()), count_(simulationCount), gpuOptions_(gpuOptionsFor(request_, environment_))
{
    if (request_.processor == Processor::Cpu)
        inventory_.notes.push_back({"No GPU was looked for, because of -nb cpu."});
    else
        detectGpus(inventory_, environment_, request_.backend, request_.clusterSize);
    if (count_ > 1 && !atOnce) {
        // In rounds of equal size, lest the last few leave the hardware half idle.
        const int rounds =
            (count_ - 1) / mostSeats(inventory_, whole_, request_, environment_, node.size()) + 1;
        count_ = (count_ - 1) / rounds + 1;
    }
    const std::vector<int> counts = node.allGather(std::span(&std::as_const(count_), 1));
    first_ = {std::reduce(counts.begin(), counts.begin() + node.rank()),
              std::reduce(counts.begin(), counts.end())};
    shareThreads(node);
    if (count_ > 1 && !inventory_.gpus.empty()) shareGpus();
}

void Seats::shareThreads(const Communicator& node)
{
    const int total = request_.threadCount, each = request_.openMpThreadCount;
    if (total > 0 && each > 0 && total != each * count_)
        throw InputError("-nt is {} but -ntomp is {}. {}; give only one of them.", total, each,
                         count_ > 1 ? fmt::format("That does not add up for {} simulations at once", count_)
                                    : "With one rank they must be equal");
    for (int* threads : {&request_.threadCount, &environment_.openMpThreadCount})
        if (*threads > 0) *threads = std::max(*threads / count_, 1);

    std::optional<CpuDescription> picked = whole_;
    if (request_.pinning != Pinning::Off && (request_.pinOffset > 0 || request_.pinStride > 0)) {
        const int count = threadCountAskedFor(request_, environment_) * first_.count;
        picked = pickThreads(whole_, request_.pinOffset, request_.pinStride, count);
    }
    inventory_.cpu = ownShare(picked.value_or(whole_), node);
    if (picked) return;
    request_.pinning = Pinning::Off;
    inventory_.notes.push_back({"No thread is pinned, because -pinoffset and -pinstride reach beyond the "
                                "hardware threads that this process may use.",
                                true});
}

void Seats::shareGpus()
{
    std::vector<int> gpuOfPlace;
    for (NodePlace place{0, first_.count}; place.rank < place.count; ++place.rank) {
        const std::vector<int> ids =
            candidatesFor(inventory_, request_, gpuIdsFor(request_, environment_, place), place);
        gpuOfPlace.push_back(ids.empty() ? -1 : ids.front());
    }
    gpuOfSeat_.assign(gpuOfPlace.begin() + first_.rank, gpuOfPlace.begin() + first_.rank + count_);
    for (const int id : gpuOfSeat_)
        memories_.try_emplace(id, static_cast<double>(std::ranges::count(gpuOfSeat_, id)) /
                                      static_cast<double>(std::ranges::count(gpuOfPlace, id)));
    gpuOptions_.commons = std::make_shared<GpuCommons>();
    gpuOptions_.sleepsInWaits = count_ > threadCountFor(inventory_.cpu, {}, {});
}

Selection Seats::open(int seat)
{
    Inventory inventory = inventory_;
    if (count_ > 1) inventory.cpu = shareOfCpu(inventory.cpu, seat, count_, count_);
    GpuOptions options = gpuOptions_;
    if (!gpuOfSeat_.empty())
        options.sharerCount = static_cast<int>(std::ranges::count(gpuOfSeat_, gpuOfSeat_[seat]));
    Selection selection;
    if (request_.processor != Processor::Cpu)
        selection = openBestGpu(inventory, request_, environment_, placeOf(seat), options);
    if (!selection.device) selection = openCpu(cpu_, inventory, request_, environment_);
    // OpenMP's own variables would put the team of every seat in the same places.
    if (count_ > 1 && environment_.openMpPins)
        cpu_.confine(selection.gpu ? 1 : hostThreadCount(*selection.device), inventory.cpu);
    if (selection.gpu && !atOnce_ && memories_.contains(selection.gpuId))
        selection.memory = &memories_.at(selection.gpuId);

    selection.processors = whole_;
    if (!selection.inexactness.empty()) selection.summary += ' ' + selection.inexactness;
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
