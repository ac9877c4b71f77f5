#pragma once

#include "cli/options.h"
#include "hardware/selection.h"

namespace quadrille::cli {

/// The flags that choose a device and its threads.
class DeviceFlags {
public:
    void addTo(Options& options);

    /// Prints which device it opened, and any warnings, on standard error.
    [[nodiscard]] Selection open(const Environment& environment) const;

private:
    std::string processor_ = "auto", backend_ = "auto", clusterSize_ = "auto", pinning_ = "auto", gpuIds_;
    std::optional<std::int64_t> threadCount_, openMpThreadCount_;
};

} // namespace quadrille::cli
