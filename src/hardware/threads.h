// How many threads run on the CPU, and where.
#pragma once

#include "hardware/cpu.h"
#include "hardware/selection.h"

namespace quadrille {

/// What one of `sharerCount` ranks may use, if the launcher has allowed them all the same hardware threads. A
/// container's quota is for all `nodeRankCount` ranks.
CpuDescription shareOfCpu(CpuDescription cpu, int sharer, int sharerCount, int nodeRankCount);

/// The hardware threads that -pinoffset and -pinstride pick for `count` threads, or for as many as fit if
/// that is 0. Nothing if they don't fit.
std::optional<CpuDescription> pickThreads(CpuDescription cpu, int offset, int stride, int count);

/// By a flag or by OpenMP's variable; 0 if by neither.
int threadCountAskedFor(const DeviceRequest& request, const Environment& environment);

/// The count that was asked for, or else every hardware thread that we may use.
int threadCountFor(const CpuDescription& cpu, const DeviceRequest& request, const Environment& environment);

/// The hardware thread for each of our threads; empty if they are not to be pinned.
std::vector<int> placesFor(const CpuDescription& cpu, int threadCount, Pinning pinning,
                           const Environment& environment);

} // namespace quadrille
