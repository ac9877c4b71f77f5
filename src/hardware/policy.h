// Which devices we refuse, and why. It asks no driver, so every rule can be tested on any machine.
#pragma once

#include "gpu_utils/gpus.h"
#include "hardware/environment.h"

namespace quadrille {

enum class GpuStatus {
    Compatible,
    Incompatible,
    IncompatibleNvidiaVolta,
    IncompatibleClusterSize,
    NotTargeted,
    Unavailable,
    NonFunctional,
};

/// As reports spell it, such as "not-targeted".
std::string_view nameOf(GpuStatus status);

struct Verdict {
    GpuStatus status = GpuStatus::Compatible;
    std::string reason, remedy; ///< sentences. A compatible device has a reason only if a veto was lifted
    std::string inexactness;    ///< see arithmetic.h; known once the device has been opened as reproducible

    [[nodiscard]] bool usable() const { return status == GpuStatus::Compatible; }
};

/// As uname gives them, such as "Darwin" and "14.3.0".
struct OperatingSystem {
    std::string name, release;
};

/// `clusterSize` is 0 unless the user forces one.
Verdict judge(const GpuDescription& gpu, const OperatingSystem& system, const Environment& environment,
              int clusterSize = 0);

/// For a device that can't be had at the moment; `evidence` is a sentence.
Verdict unavailable(std::string_view evidence);

} // namespace quadrille
