// The host's OpenMP threads as a Device.
#pragma once

#include "gpu_utils/device.h"
#include "gpu_utils/kernels/dialect.h"

namespace quadrille {

/// `traits().laneCount` is unused, and `hostThreadCount` gives its threads.
std::unique_ptr<Device> makeHostDevice(int threadCount, bool reproducible = false);

int hostThreadCount(const Device& host);

/// Memory as the host's buffers have it: aligned to a cache line, and in huge pages if large. For std::free.
void* allocateOnHost(size_t bytes);

/// Calls `work(thread)` on each of the host's threads at once, and counts the time under `name`.
/// What `work` throws reaches the caller. It may use `#pragma omp barrier` if it can't throw before one.
void onEveryThread(Device& host, const char* name, const std::function<void(int thread)>& work);

/// One of `shareCount` even, contiguous shares of `count` items.
inline Items shareOf(int count, int share, int shareCount)
{
    return {static_cast<int>(Int64{count} * share / shareCount),
            static_cast<int>(Int64{count} * (share + 1) / shareCount)};
}

/// Waking the threads takes a microsecond or two, so fewer items than this are left to one. An item is light
/// if it takes only some nanoseconds.
constexpr int fewestItemsShared = 32, fewestLightItemsShared = 1000;

/// Gives each of the host's threads its share of `count` items.
void shareOutItems(Device& host, const char* name, int count, const std::function<void(Items)>& work,
                   int fewestShared = fewestItemsShared);

} // namespace quadrille
