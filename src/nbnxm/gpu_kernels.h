#pragma once

#include "nbnxm/pair_kernels.h"
#include "nbnxm/team_program.h"

namespace quadrille {

inline constexpr std::string_view pruneFile = "nbnxm/kernels/prune.h";
inline constexpr std::string_view pairForceFile = "nbnxm/kernels/pair_forces.h";

/// What each is compiled with.
Defines pruneDefines(const DeviceTraits& device, bool narrows, int rowCount = 0);
Defines pairForceDefines(const DeviceTraits& device, PairVariant variant, PairOutputs outputs,
                         int teamsPerRow = 1);

} // namespace quadrille
