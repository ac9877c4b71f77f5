// Reaching the CUDA memory of another process on the node. Failures throw DeviceError, and leave the device
// as it was.
#pragma once

#include "gpu_utils/device.h"
#include "gpu_utils/memory_sharing.h"

#include <optional>

namespace quadrille {

/// `memory` is a whole allocation of a CUDA device.
MemoryHandle shareCudaMemory(Device& device, const void* memory);

/// The device must outlive it.
std::unique_ptr<MemorySharing> makeCudaSharing(Device& device);

/// Whether the link from one card to another carries atomic operations, as NVLink does. The cards are given
/// by their UUIDs. Nothing if this process does not see both.
std::optional<bool> linkHasAtomics(std::string_view from, std::string_view to);

} // namespace quadrille
