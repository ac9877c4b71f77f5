#include "hardware/inventory.h"

#include "hardware/forked_drivers.h"
#include "hardware/notes.h"
#include "hardware/probe.h"

#include <sys/utsname.h>

namespace quadrille {
namespace {

OperatingSystem thisSystem()
{
    utsname system{};
    uname(&system);
    return {system.sysname, system.release};
}

} // namespace

std::string hostName()
{
    utsname system{};
    uname(&system);
    return system.nodename;
}

void detectGpus(Inventory& inventory, const Environment& environment, std::optional<Backend> wanted,
                int clusterSize)
{
    std::vector<Note>& notes = inventory.notes;
    if (environment.skipGpuDetection) {
        notes.push_back({"No GPU was looked for, because GMX_DISABLE_GPU_DETECTION is set."});
        return;
    }
    noteOverrides(environment, notes);
    const auto add = [&](Backend backend) {
        const std::optional<GpuSearch> search = searchUnlessForked(backend, environment);
        if (!search) return;
        noteSearch(backend, *search, environment, notes);
        for (const GpuDescription& gpu : search->gpus)
            inventory.gpus.push_back({static_cast<int>(inventory.gpus.size()), gpu,
                                      judge(gpu, thisSystem(), environment, clusterSize)});
    };

    // NVIDIA's two drivers are one, which reads the variable when it starts. CUDA should keep its cache,
    // which saves translating PTX for a new card. CUDA's cards are always counted, so that ids never shift.
    if (wanted == Backend::OpenCL && environment.mayBeChanged) disableNvidiaKernelCache();
    add(Backend::Cuda);
    if (wanted == Backend::Cuda) {
        notes.push_back({"No OpenCL device was looked for, because of -backend cuda."});
    } else {
        if (environment.mayBeChanged) disableNvidiaKernelCache();
        add(Backend::OpenCL);
    }
    if (areGpusLostToFork()) notes.push_back({gpusAfterFork});
}

Inventory takeInventory(const Environment& environment, int clusterSize)
{
    Inventory inventory{Cpu().describe()};
    detectGpus(inventory, environment, std::nullopt, clusterSize);
    for (ListedGpu& gpu : inventory.gpus) {
        GpuOptions options{.clusterSize = clusterSize, .cacheFolder = environment.kernelCacheFolder};
        if (!gpu.verdict.usable() || !openAndProbe(gpu.description, options, gpu.verdict)) continue;
        options.reproducible = true;
        Verdict again;
        gpu.verdict.inexactness =
            openAndProbe(gpu.description, options, again)
                ? again.inexactness
                : fmt::format("Under -reprod it is {}. {}", nameOf(again.status), again.reason);
    }
    return inventory;
}

} // namespace quadrille
