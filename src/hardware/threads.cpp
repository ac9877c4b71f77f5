#include "hardware/threads.h"

#include <algorithm>
#include <utility>

namespace quadrille {

CpuDescription shareOfCpu(CpuDescription cpu, int sharer, int sharerCount, int nodeRankCount)
{
    if (cpu.quota > 0) cpu.quota = std::max(1, cpu.quota / nodeRankCount);
    if (sharerCount > cpu.allowedThreadCount()) {
        cpu.quota = 1; // and the system moves the ranks about
        return cpu;
    }
    // Ranks get whole cores if there are enough.
    std::vector<std::vector<int>> parts = std::move(cpu.allowedCores);
    if (sharerCount > std::ssize(parts))
        for (const std::vector<int>& core : std::exchange(parts, {}))
            for (const int thread : core)
                parts.push_back({thread});
    const auto count = std::ssize(parts);
    cpu.allowedCores.assign(parts.begin() + count * sharer / sharerCount,
                            parts.begin() + count * (sharer + 1) / sharerCount);
    return cpu;
}

std::optional<CpuDescription> pickThreads(CpuDescription cpu, int offset, int stride, int count)
{
    std::vector<int> all;
    for (const std::vector<int>& core : cpu.allowedCores)
        all.insert(all.end(), core.begin(), core.end());
    const auto roomAt = [&](int distance) {
        return (static_cast<int>(all.size()) - offset + distance - 1) / distance;
    };
    if (roomAt(1) < 1) return {};
    const auto threadsPerCore = static_cast<int>(cpu.allowedCores.front().size());
    if (stride == 0) stride = count > 0 && count <= roomAt(threadsPerCore) ? threadsPerCore : 1;
    if (count == 0) count = roomAt(stride);
    if (count > roomAt(stride)) return {};
    cpu.allowedCores.clear();
    for (int n = 0; n < count; ++n)
        cpu.allowedCores.push_back({all[offset + n * stride]});
    return cpu;
}

int threadCountAskedFor(const DeviceRequest& request, const Environment& environment)
{
    for (const int asked : {request.threadCount, request.openMpThreadCount, environment.openMpThreadCount})
        if (asked > 0) return asked;
    return 0;
}

int threadCountFor(const CpuDescription& cpu, const DeviceRequest& request, const Environment& environment)
{
    if (const int asked = threadCountAskedFor(request, environment); asked > 0) return asked;
    const int allowed = std::max(1, cpu.allowedThreadCount());
    return cpu.quota > 0 ? std::min(cpu.quota, allowed) : allowed;
}

std::vector<int> placesFor(const CpuDescription& cpu, int threadCount, Pinning pinning,
                           const Environment& environment)
{
    const int allowed = cpu.allowedThreadCount();
    if (pinning == Pinning::Off || environment.openMpPins || threadCount > allowed) return {};
    // Two runs that each took the first few cores would fight over them and leave the rest idle.
    if (pinning == Pinning::Auto && threadCount < allowed) return {};

    // Every core gets one thread before any gets a second.
    std::vector<size_t> taken(cpu.allowedCores.size());
    for (size_t core = 0; threadCount > 0; core = (core + 1) % taken.size()) {
        if (taken[core] == cpu.allowedCores[core].size()) continue;
        ++taken[core];
        --threadCount;
    }

    // Threads with neighbouring numbers work on neighbouring atoms, and so should share caches.
    std::vector<int> places;
    for (size_t core = 0; core < taken.size(); ++core)
        std::copy_n(cpu.allowedCores[core].begin(), taken[core], std::back_inserter(places));
    return places;
}

} // namespace quadrille
