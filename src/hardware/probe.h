#pragma once

#include "hardware/policy.h"

namespace quadrille {

/// The device, if it opens and gets the probe kernel's answer right. If not, null, and `verdict` says why.
std::unique_ptr<Device> openAndProbe(const GpuDescription& gpu, const GpuOptions& options, Verdict& verdict);

} // namespace quadrille
