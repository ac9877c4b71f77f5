#pragma once

#include "cli/options.h"
#include "hardware/selection.h"

namespace quadrille::cli {

/// The flags that choose a device and its threads.
class DeviceFlags {
public:
    void addTo(Options& options);

    /// The first of `ranks`, which run one simulation, prints which device it opened, and any warnings, on
    /// standard error. `node` are the ranks of any simulation on this machine.
    [[nodiscard]] Selection open(const Environment& environment, const Communicator& ranks = {},
                                 const Communicator& node = {}) const;

private:
    std::string processor_ = "auto", backend_ = "auto", clusterSize_ = "auto", pinning_ = "auto", gpuIds_,
                gpuTasks_;
    std::optional<std::int64_t> threadCount_, openMpThreadCount_;
};

} // namespace quadrille::cli
