#pragma once

#include "comm/communicator.h"
#include "core/topology.h"
#include "gpu_utils/kernels/status.h"

namespace quadrille {

/// Throws SimulationError after a fault, and DeviceError if the device has not reached `expectedStep`.
/// All ranks call it together, and all throw the earliest fault of any.
void checkHealth(const Status& status, std::int64_t expectedStep, const Topology& topology,
                 const Communicator& ranks = {});

} // namespace quadrille
