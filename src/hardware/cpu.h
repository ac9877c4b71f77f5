#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

struct hwloc_topology;

namespace quadrille {

/// The machine's processors, and the share of them that this process is allowed.
struct CpuDescription {
    std::string model, simdLevel;
    int coreCount = 1, threadCount = 1, numaNodeCount = 1;

    /// For each core that the affinity mask reaches, the system's numbers of its allowed hardware threads.
    /// Neighbours in the list share caches.
    std::vector<std::vector<int>> allowedCores;
    int quota = 0; ///< the hardware threads' worth of time that a container grants; 0 without a limit

    [[nodiscard]] int allowedThreadCount() const;
};

/// The processors, as hwloc sees them.
class Cpu {
public:
    Cpu();

    [[nodiscard]] CpuDescription describe() const;

    /// Pins OpenMP's thread n to hardware thread `places[n]`. False if the system refused.
    [[nodiscard]] bool pin(std::span<const int> places) const;
    /// Lets each of that many of OpenMP's threads run anywhere in `share`, if the system allows it.
    void confine(int threadCount, const CpuDescription& share) const;

private:
    std::shared_ptr<hwloc_topology> topology_;
};

} // namespace quadrille
