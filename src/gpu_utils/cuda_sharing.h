// Reaching the CUDA memory of another process on the node, as MPI libraries do. Failures throw DeviceError,
// and leave the device as it was.
#pragma once

#include "gpu_utils/device.h"

#include <array>

namespace quadrille {

using CudaIpcHandle = std::array<char, 64>;

/// `memory` is a whole allocation of a CUDA device.
CudaIpcHandle shareCudaMemory(Device& device, const void* memory);

/// Opens what another process has shared, and closes it again.
void visitCudaMemory(Device& device, const CudaIpcHandle& handle);

} // namespace quadrille
