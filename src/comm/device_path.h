// Whether a GPU's memory goes straight to MPI, or through the host.
#pragma once

#include "comm/communicator.h"
#include "gpu_utils/device.h"

#include <optional>

namespace quadrille {

/// What this rank is told, before it tries anything.
struct DirectPathFacts {
    std::optional<bool> libraryIsCudaAware; ///< nothing if it can't say
    bool forced = false;                    ///< GMX_FORCE_GPU_AWARE_MPI
    bool disabled = false;                  ///< GMX_DISABLE_DIRECT_GPU_COMM
};

struct DevicePath {
    bool isDirect = false;
    std::string description; ///< the path and its reason, to follow "Halos travel"
};

/// What the facts alone would allow.
DevicePath chooseDevicePath(Backend backend, const DirectPathFacts& facts);

/// Sets the path of the group's exchanges, which until then are staged. It is direct only if the facts of
/// every rank allow it and it passes its trials. The ranks call this together, on devices of one back end,
/// and all get the same answer.
DevicePath settleDevicePath(Device& device, const Communicator& ranks, const DirectPathFacts& facts);

} // namespace quadrille
