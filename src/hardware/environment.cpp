#include "hardware/environment.h"

#include "core/errors.h"

#include <charconv>
#include <cstdlib>

namespace quadrille {
namespace {

bool isSet(const char* name)
{
    return std::getenv(name) != nullptr;
}

/// Empty if it is unset.
std::string textOf(const char* name)
{
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

/// `fallback` if the text is blank.
int integerIn(const char* name, std::string_view text, int least, int most, int fallback)
{
    const size_t first = text.find_first_not_of(' ');
    if (first == std::string_view::npos) return fallback;
    const char* last = text.data() + text.find_last_not_of(' ') + 1;
    int value = 0;
    const auto [end, error] = std::from_chars(text.data() + first, last, value);
    if (error != std::errc() || end != last || value < least || value > most)
        throw InputError("The environment variable {} must be a whole number from {} to {}, not '{}'.", name,
                         least, most, text);
    return value;
}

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
    environment.mostBackups =
        integerIn("GMX_MAXBACKUP", textOf("GMX_MAXBACKUP"), -1, 1'000'000, environment.mostBackups);
    return environment;
}

int launchedProcessCount()
{
    // Not SLURM_NTASKS, which a batch script has too.
    for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
        if (isSet(name)) return integerIn(name, textOf(name), 1, 1 << 30, 1);
    return 1;
}

NodePlace launchedNodePlace()
{
    const bool byMpirun = isSet("OMPI_COMM_WORLD_LOCAL_RANK");
    // Slurm's count reads as "4(x2),3", of which the first number stands for every node.
    const int rank = std::atoi(textOf(byMpirun ? "OMPI_COMM_WORLD_LOCAL_RANK" : "SLURM_LOCALID").c_str());
    const int count =
        std::atoi(textOf(byMpirun ? "OMPI_COMM_WORLD_LOCAL_SIZE" : "SLURM_STEP_TASKS_PER_NODE").c_str());
    return 0 <= rank && rank < count ? NodePlace{rank, count} : NodePlace{};
}

void disableNvidiaKernelCache()
{
    setenv("CUDA_CACHE_DISABLE", "1", /*replace=*/0);
}

} // namespace quadrille
