#pragma once

#include "nbnxm/pair_kernels.h"

namespace quadrille {

inline constexpr std::string_view pruneFile = "nbnxm/kernels/prune.h";
inline constexpr std::string_view pairForceFile = "nbnxm/kernels/pair_forces.h";

/// What those files are compiled with.
Defines pruneDefines(const DeviceTraits& device);
Defines pairForceDefines(const DeviceTraits& device, PairVariant variant, PairOutputs outputs);

} // namespace quadrille
