// Whether a reproducible device rounds as IEEE 754 demands, and so can give the bits of every other.
#pragma once

#include "gpu_utils/gpus.h"

namespace quadrille {

/// Empty if the device has the arithmetic of all back ends, and otherwise a sentence on why its bits differ.
/// That takes both the word of a GPU's driver and a trial, as either may be wrong. Throws DeviceError.
std::string findInexactness(Device& reproducible, const GpuDescription& gpu = {});

} // namespace quadrille
