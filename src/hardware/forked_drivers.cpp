#include "hardware/forked_drivers.h"

#include "gpu_utils/forks.h"

#include <atomic>

namespace quadrille {
namespace {

constexpr int neverStarted = std::numeric_limits<int>::max();

/// The `forkCount` of the process that started each driver.
std::atomic<int> cudaStarter = neverStarted, openclStarter = neverStarted;

} // namespace

bool areGpusLostToFork()
{
    // One back end would not do without the other: NVIDIA's two drivers are one, and the ids would shift.
    return cudaStarter < forkCount() || openclStarter < forkCount();
}

std::optional<GpuSearch> searchUnlessForked(Backend backend, const Environment& environment)
{
    using enum GpuSearch::Outcome;
    if (areGpusLostToFork()) return {};
    std::atomic<int>& starter = backend == Backend::Cuda ? cudaStarter : openclStarter;
    starter = forkCount(); // beforehand, as another thread may fork meanwhile
    GpuSearch search = backend == Backend::Cuda ? findCudaGpus() : findOpenCLGpus(environment.openclOnCpus);
    if (search.outcome == NotBuilt || search.outcome == NoDriver) starter = neverStarted;

    // This is how CUDA says that other code had started it in the parent.
    if (forkCount() > 0 && search.outcome == DriverFailed &&
        search.failures.front().find("CUDA_ERROR_NOT_INITIALIZED") != std::string::npos) {
        starter = forkCount() - 1;
        return {};
    }
    return search;
}

} // namespace quadrille
