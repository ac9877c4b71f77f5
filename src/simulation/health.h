#pragma once

#include "core/topology.h"
#include "gpu_utils/kernels/status.h"

namespace quadrille {

/// Throws SimulationError after a fault, and DeviceError if the device has not reached `expectedStep`.
void checkHealth(const Status& status, std::int64_t expectedStep, const Topology& topology);

} // namespace quadrille
