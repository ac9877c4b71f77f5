// A GPU's driver does not survive a fork: in the child its calls fail, or wait for threads that are gone.
#pragma once

#include "hardware/inventory.h"

namespace quadrille {

inline constexpr const char* gpusAfterFork =
    "This process can't use a GPU, because it was forked from one that had already started CUDA or OpenCL. "
    "Start workers by spawn instead, as multiprocessing.get_context(\"spawn\") does, or fork before anything "
    "looks for a GPU.";

/// Whether this process is known to be such a child. If so, it must make no call to a driver.
bool areGpusLostToFork();

/// Searches for the GPUs of one back end, and remembers that its driver has been started. Nothing if they are
/// lost to a fork.
std::optional<GpuSearch> searchUnlessForked(Backend backend, const Environment& environment);

} // namespace quadrille
