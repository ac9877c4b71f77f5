#include "hardware/environment.h"

#include "hardware/variables.h"

namespace quadrille {
namespace {

std::string kernelCacheFolder()
{
    // The XDG Base Directory Specification says to ignore a relative path.
    if (const std::string cache = textOf("XDG_CACHE_HOME"); cache.starts_with('/'))
        return cache + "/quadrille/kernels";
    if (const std::string home = textOf("HOME"); home.starts_with('/'))
        return home + "/.cache/quadrille/kernels";
    return "";
}

} // namespace

Environment readEnvironment()
{
    Environment environment{.liftVetoes = isSet("GMX_GPU_DISABLE_COMPATIBILITY_CHECK"),
                            .liftVetoesByOldName = isSet("GMX_OCL_DISABLE_COMPATIBILITY_CHECK"),
                            .openclOnCpus = isSet("GMX_OCL_FORCE_CPU"),
                            .skipGpuDetection = isSet("GMX_DISABLE_GPU_DETECTION"),
                            .gpuIds = textOf("GMX_GPU_ID"),
                            .kernelCacheFolder = kernelCacheFolder()};
    environment.plumedKernel = textOf("PLUMED_KERNEL");
    if (isSet("CUDA_VISIBLE_DEVICES")) environment.cudaVisibleDevices = textOf("CUDA_VISIBLE_DEVICES");
    if (std::string vendors = textOf("OCL_ICD_VENDORS"); !vendors.empty())
        environment.openclVendors = std::move(vendors);

    // Later entries of the list are for nested teams, which we never make.
    const std::string threadCounts = textOf("OMP_NUM_THREADS");
    environment.openMpThreadCount =
        integerIn("OMP_NUM_THREADS", threadCounts.substr(0, threadCounts.find(',')), 1, 4096, 0);
    environment.openMpPins = isSet("OMP_PROC_BIND") || isSet("OMP_PLACES") || isSet("GOMP_CPU_AFFINITY");
    environment.forceGpuAwareMpi = isSet("GMX_FORCE_GPU_AWARE_MPI");
    environment.disableDirectGpuComm = isSet("GMX_DISABLE_DIRECT_GPU_COMM");
    environment.ranksPerNode =
        integerIn("QUADRILLE_RANKS_PER_NODE", textOf("QUADRILLE_RANKS_PER_NODE"), 1, 1'000'000, 0);
    environment.distanceEnsembleSize =
        integerIn("GMX_DISRE_ENSEMBLE_SIZE", textOf("GMX_DISRE_ENSEMBLE_SIZE"), 0, 1'000'000, 1);
    environment.mostBackups =
        integerIn("GMX_MAXBACKUP", textOf("GMX_MAXBACKUP"), -1, 1'000'000, environment.mostBackups);
    return environment;
}

void disableNvidiaKernelCache()
{
    setenv("CUDA_CACHE_DISABLE", "1", /*replace=*/0);
}

void askForAllGpuQueues()
{
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", std::to_string(mostGpuQueues).c_str(), /*replace=*/0);
}

} // namespace quadrille
